import { type Address, formatAddress, searchWords } from "./address.js";

/** A frame gets the agent's page once it is on the screen: hundreds at once would stall the report. */
const frames = new IntersectionObserver((entries) => {
  for (const { target: frame, isIntersecting } of entries) {
    if (isIntersecting && frame instanceof HTMLIFrameElement && !frame.srcdoc) frame.srcdoc = frame.dataset.page ?? "";
  }
});

function sectionsOf(body: HTMLElement): HTMLElement[] {
  return [...body.querySelectorAll<HTMLElement>(".sides > section")];
}

/** The trials on show, left first. */
export function shownTrials(body: HTMLElement): string[] {
  const shown = sectionsOf(body).filter((section) => !section.classList.contains("away"));
  return shown.map(({ dataset }) => dataset.trial ?? "");
}

/** Shows the trials that the address names. Gives the step that it names, opened. */
export function showTrials(body: HTMLElement, address: Address): HTMLElement | undefined {
  const sides = body.querySelector<HTMLElement>(".sides");
  if (!sides) return undefined;
  sides.dataset.first ??= JSON.stringify(shownTrials(body));
  const first: string[] = JSON.parse(sides.dataset.first);
  const sections = sectionsOf(body);
  // A bare number is a trial of the first side.
  const find = (key = ""): HTMLElement[] =>
    sections.filter(({ dataset }) => dataset.trial === key.replace(/^\d+$/, first[0]?.replace(/\d+$/, key) ?? ""));
  const named = [...new Set([...find(address.trial), ...find(address.vs)])];
  const shown = named.length > 0 ? named : withWords(first.flatMap(find), sections, address);
  const [left, right] = shown;
  for (const section of sections) section.classList.toggle("away", !shown.includes(section));
  if (left && right && right.compareDocumentPosition(left) & Node.DOCUMENT_POSITION_FOLLOWING) right.before(left);
  sides.classList.toggle("paired", right !== undefined);
  for (const [index, select] of body.querySelectorAll("select").entries())
    select.value = shown[index]?.dataset.trial ?? "";
  for (const step of body.querySelectorAll(".parts, .aimed")) step.classList.remove("parts", "aimed");
  for (const frame of shown.flatMap((section) => [...section.querySelectorAll("iframe")])) frames.observe(frame);
  showFirstDifference(body, address.case, left, right);
  const steps = [stepOf(left, address.step), stepOf(right, address["vs-step"])].flatMap((step) => step ?? []);
  for (const step of steps) {
    step.open = true;
    step.classList.add("aimed");
  }
  return steps[0];
}

/** The usual trials, unless the search found its words only in another. */
function withWords(usual: HTMLElement[], all: HTMLElement[], address: Address): HTMLElement[] {
  const wanted = searchWords(address);
  const hasAll = ({ textContent }: HTMLElement): boolean =>
    wanted.every((word) => textContent?.toLowerCase().includes(word));
  const found = usual.some(hasAll) ? undefined : all.find(hasAll);
  return found ? [found] : usual;
}

function stepOf(section: HTMLElement | undefined, number: string | undefined): HTMLDetailsElement | null | undefined {
  return section?.querySelector<HTMLDetailsElement>(`[data-step="${Number(number)}"]`);
}

function showFirstDifference(body: HTMLElement, id: string | undefined, left?: HTMLElement, right?: HTMLElement): void {
  const note = body.querySelector<HTMLElement>(".parting");
  if (!note) return;
  const [ours = [], theirs = []] = [left, right].map((section) => [
    ...(section?.querySelectorAll<HTMLElement>("[data-key]") ?? []),
  ]);
  note.hidden = ours.length === 0 || theirs.length === 0;
  if (note.hidden) return;
  const longer = ours.length > theirs.length ? ours : theirs;
  const at = longer.findIndex((_, index) => ours[index]?.dataset.key !== theirs[index]?.dataset.key);
  if (at < 0) {
    const cut = body.querySelector("section:not(.away) .waterfall > .cut") ? ", as far as they are shown" : "";
    note.textContent = `These two made the same calls and gave the same answer${cut}.`;
    return;
  }
  const [a, b] = [ours[at], theirs[at]];
  for (const step of [a, b]) step?.classList.add("parts");
  const [step, other] = [a?.dataset.step, b?.dataset.step];
  const href = formatAddress({
    case: id,
    trial: left?.dataset.trial,
    vs: right?.dataset.trial,
    step,
    "vs-step": other,
  });
  const place = step && other && step !== other ? `steps ${step} and ${other}` : `step ${step ?? other}`;
  const link = Object.assign(document.createElement("a"), { href, textContent: `They part at ${place}` });
  note.replaceChildren(link, `: ${differenceOf(a, b)}.`);
}

function differenceOf(a?: HTMLElement, b?: HTMLElement): string {
  if (!a || !b) return `only the ${a ? "first" : "second"} goes on`;
  const [ours, theirs] = [describeStep(a), describeStep(b)];
  if (ours.action === theirs.action) return `the same call to "${ours.label}" has another result`;
  if (ours.deed !== theirs.deed) return `the first ${ours.deed}, the second ${theirs.deed}`;
  return ours.isCall ? `they call "${ours.label}" with different arguments` : `the ${ours.label}'s words differ`;
}

function describeStep(step: HTMLElement): { action?: string; label: string; isCall: boolean; deed: string } {
  const [action, result] = step.dataset.key?.split(".") ?? [];
  const label = step.querySelector("code")?.textContent ?? "";
  return { action, label, isCall: Boolean(result), deed: result ? `calls "${label}"` : (DEEDS[label] ?? "ends") };
}

const DEEDS: Record<string, string> = { assistant: "answers", user: "gets the user's next message", error: "fails" };
