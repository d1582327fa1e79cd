import "../html/client/follow.js";
