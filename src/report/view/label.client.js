import "../html/client/label.js";
