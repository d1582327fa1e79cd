// The page on which a person marks a trial. Each change goes to the server at once.
const NOTE_PAUSE_MS = 300;

const form = document.getElementById("marks") as HTMLFormElement;
const status = document.getElementById("saved") as HTMLElement;
const labelled = document.getElementById("labelled") as HTMLElement;
const rows = [...form.querySelectorAll("fieldset")];
const noteOf = (row: Element): HTMLTextAreaElement => row.querySelector("textarea") as HTMLTextAreaElement;
const verdictOf = (row: Element): string | undefined => row.querySelector<HTMLInputElement>(":checked")?.value;

/** The rows whose marks the server does not have yet. */
const unsaved = new Set<HTMLFieldSetElement>();
let current = rows[0] as HTMLFieldSetElement;
let sending: Promise<void> = Promise.resolve();
let underWay = 0;
let noteTimer: number | undefined;

function say(text: string, failed = false): void {
  status.textContent = text;
  status.className = failed ? "small notice fail" : "small muted";
}

function count(): void {
  const marked = rows.some((row) => verdictOf(row) || noteOf(row).value.trim());
  labelled.textContent = String(Number(labelled.dataset.others) + Number(marked));
}

async function sendUnsaved(): Promise<void> {
  for (const row of [...unsaved]) {
    unsaved.delete(row);
    const { criterion: text, judge } = row.dataset;
    const criterion = text === undefined ? undefined : { text, judge };
    const body = JSON.stringify({ criterion, verdict: verdictOf(row), note: noteOf(row).value });
    try {
      const reply = await fetch(location.href, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      });
      const said = await reply.text();
      if (!reply.ok) throw new Error(said);
      if (unsaved.size === 0) say(said ? `Saved in ${said}` : "This trial has no label now.");
      count();
    } catch (error) {
      unsaved.add(row);
      say(`Not saved: ${error instanceof TypeError ? "skill-up view has ended." : (error as Error).message}`, true);
      return;
    }
  }
}

/** One request after the other, so that the last mark is the one that stays. */
function flush(): Promise<void> {
  clearTimeout(noteTimer);
  underWay++;
  sending = sending.then(sendUnsaved).finally(() => underWay--);
  return sending;
}

function changed(row: HTMLFieldSetElement, waitMs = 0): void {
  unsaved.add(row);
  say("Saving…");
  clearTimeout(noteTimer);
  noteTimer = setTimeout(flush, waitMs);
}

function mark(row: HTMLFieldSetElement, verdict?: string): void {
  for (const radio of row.querySelectorAll("input")) radio.checked = radio.value === verdict;
  changed(row);
}

function choose(row: HTMLFieldSetElement): void {
  current = row;
  for (const other of rows) other.classList.toggle("current", other === row);
}

/** Stays on the page if a mark could not be saved. */
async function leave(link: HTMLElement | null): Promise<void> {
  await flush();
  if (link instanceof HTMLAnchorElement && unsaved.size === 0) location.assign(link.href);
}

const KEYS: Record<string, () => unknown> = {
  r: () => mark(current, "right"),
  w: () => mark(current, "wrong"),
  u: () => mark(current),
  n: () => noteOf(current).focus(),
  j: () => (rows[rows.indexOf(current) + 1] ?? current).focus(),
  k: () => (rows[rows.indexOf(current) - 1] ?? current).focus(),
  h: () => leave(document.getElementById("previous")),
  l: () => leave(document.getElementById("next")),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const endsNote = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
  const inNote = event.target instanceof HTMLTextAreaElement;
  const action = inNote ? endsNote && (() => current.focus()) : KEYS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

for (const row of rows) {
  row.addEventListener("focusin", () => choose(row));
  row.addEventListener("input", ({ target }) => changed(row, target === noteOf(row) ? NOTE_PAUSE_MS : 0));
  row.querySelector("button")?.addEventListener("click", () => mark(row));
}
for (const link of form.querySelectorAll("a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    leave(link);
  });
}
addEventListener("beforeunload", (event) => {
  if (unsaved.size + underWay === 0) return;
  flush();
  event.preventDefault();
});

for (const frame of document.querySelectorAll("iframe")) frame.srcdoc = frame.dataset.page ?? "";
document.documentElement.classList.add("scripted");
choose(current);
count();

export {};
