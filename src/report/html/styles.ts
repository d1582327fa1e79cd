import base from "./base.css";
import caseList from "./case-list.css";
import filter from "./filter.css";
import preview from "./preview.css";
import summary from "./summary.css";
import times from "./times.css";
import trial from "./trial.css";

// Both are in cascade order.
export const REPORT_STYLE = base + summary + filter + caseList + times;
export const REPORT_WITH_TRIALS_STYLE = REPORT_STYLE + trial + preview;
