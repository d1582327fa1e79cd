// The page is whole without this script, which adds the filter and opens a case that a link points to.
const form = document.getElementById("filter");
const cases = [...document.querySelectorAll(".case")];
let texts;

function filter() {
  const { status, words } = Object.fromEntries(new FormData(form));
  const wanted = words.toLowerCase().split(/\s+/).filter(Boolean);
  if (wanted.length > 0) texts ??= cases.map((each) => each.textContent.toLowerCase());
  for (const [index, each] of cases.entries()) {
    each.hidden =
      (status !== "" && each.dataset.status !== status) || !wanted.every((word) => texts[index].includes(word));
  }
  const shown = cases.filter((each) => !each.hidden).length;
  document.getElementById("count").textContent = shown < cases.length ? `${shown} of ${cases.length} cases shown` : "";
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!cases.includes(target)) return;
  Object.assign(target, { hidden: false, open: true }).scrollIntoView();
}

form.hidden = false;
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", reveal);
reveal();
