// Searching and filtering the rules. Text from the pack only ever reaches the page as text nodes.
"use strict";

const PAGE = 100;
const form = document.getElementById("filters");
const results = document.getElementById("results");
const more = document.getElementById("more");
const compiled = [];
let matching = [];

for (const rule of FLIGHTRULES.rules) {
  const rfc = FLIGHTRULES.rfcs[rule.rfc];
  rule.owner = rfc.owner;
  rule.title = rfc.title;
  rule.words = [rule.id, rule.statement, rule.rfc, rfc.title, ...rule.domains].join(" ").toLowerCase();
}

function covers(globs, path) {
  return globs.some(([prefix, index]) => {
    if (!path.startsWith(prefix)) return false;
    compiled[index] ??= new RegExp(FLIGHTRULES.patterns[index], "s");
    return compiled[index].test(path.slice(prefix.length));
  });
}

function applies(rule, path) {
  const inForce = rule.status === "enforced" || rule.status === "approved";
  return inForce && covers(rule.add, path) && !covers(rule.subtract, path);
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function card(rule) {
  const link = element("a", "", rule.id);
  link.href = rule.url;
  const badges = [rule.status, rule.level].flatMap((word) => [" ", element("span", `badge ${word}`, word)]);
  const pieces = rule.statement.split(/`([^`]+)`|\*\*([^*`]+)\*\*/);
  const statement = pieces.map((piece, index) => (piece ? element(["span", "code", "strong"][index % 3], "", piece) : ""));
  const facts = [rule.title, rule.scope.join(", ") || "every path"];
  if (rule.classes.length) facts.push(`for tasks of class ${rule.classes.join(", ")}`);
  const heading = element("div", "", link, ...badges);
  return element("li", "", heading, element("p", "", ...statement), element("p", "quiet", facts.join(" · ")));
}

function showMore() {
  const shown = results.children.length;
  results.append(...matching.slice(shown, shown + PAGE).map(card));
  more.hidden = results.children.length >= matching.length;
  return results.children[shown];
}

function update() {
  const { q, path, status, level, domain, owner } = Object.fromEntries(new FormData(form));
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const file = path.trim().split(/[/\\]/).filter((part) => part && part !== ".").join("/");
  matching = FLIGHTRULES.rules.filter(
    (rule) =>
      (!status || rule.status === status) &&
      (!level || rule.level === level) &&
      (!domain || rule.domains.includes(domain)) &&
      (!owner || rule.owner === owner) &&
      words.every((word) => rule.words.includes(word)) &&
      (!file || applies(rule, file)),
  );
  const tally = `${matching.length.toLocaleString("en")} of ${FLIGHTRULES.rules.length.toLocaleString("en")} rules`;
  document.getElementById("count").textContent = file ? `${tally} are in force for ${file}` : tally;
  results.replaceChildren();
  showMore();
}

// The address holds the filters, so that a view can be shared and the back button returns to it.
function remember() {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", chosen.length ? `#${new URLSearchParams(chosen)}` : location.pathname);
}

function restore() {
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    const control = form.elements.namedItem(name);
    if (control) control.value = value;
  }
  update();
}

form.addEventListener("input", () => {
  update();
  remember();
});
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => showMore()?.querySelector("a").focus());
window.addEventListener("hashchange", restore);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, select")) {
    event.preventDefault();
    form.elements.q.focus();
  }
});
restore();
