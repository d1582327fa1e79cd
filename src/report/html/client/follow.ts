// Under `skill-up view`: reloads the page when its results change. The URL holds the view's state, so that survives.
const EVERY_MS = 1000;
/** No automatic reload this soon after any input, since it would close what was opened and move the focus. */
const QUIET_MS = 5000;

const button = document.createElement("button");
button.style.cssText =
  "position:fixed;inset:auto 16px 16px auto;padding:8px 14px;border:0;border-radius:99px;font:inherit;background:var(--accent);color:var(--page)";
button.addEventListener("click", () => location.reload());
const status = document.createElement("div");
status.role = "status";
document.body.prepend(status);

let usedAt = 0;
for (const type of ["keydown", "pointerdown", "wheel"]) addEventListener(type, () => (usedAt = Date.now()));

function offer(text: string): void {
  if (button.textContent !== text) button.textContent = text;
  if (!button.isConnected) status.append(button);
}

async function check(): Promise<void> {
  const reply = await fetch(`/stamp?page=${encodeURIComponent(location.pathname)}`).catch(() => undefined);
  if (!reply) offer("skill-up view has ended. Try again");
  else if (reply.ok && (await reply.text()) !== document.body.dataset.stamp) {
    const reading = /[#&]case=/.test(location.hash) || Date.now() - usedAt < QUIET_MS;
    if (!reading) return location.reload();
    offer("Show the new results");
  } else button.remove();
  setTimeout(check, EVERY_MS);
}

setTimeout(check, EVERY_MS);

export {};
