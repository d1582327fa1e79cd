import "./client/main.ts";
