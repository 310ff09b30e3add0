// The list of columns on the Data page. It searches and selects by itself, and sends each edit to the server.

const PAGE = 40;
const BAR_DIGITS = 36;
// An arrow key changes a closed menu at once, so its choice waits: passing "Class" must not change the class.
const PAUSE = 900;
const LISTS = {
  all: ["All columns", () => true],
  features: ["Features", (line) => line.role === "feature"],
  unused: ["Not used", (line) => line.role === "unused"],
  gaps: ["With gaps", (line) => line.gaps],
};

function make(tag, properties = {}, ...children) {
  const { id, label, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  if (id) element.dataset.id = id;
  if (label) element.setAttribute("aria-label", label);
  element.append(...children.filter(Boolean));
  return element;
}

const button = (text, onclick, properties) => make("button", { type: "button", onclick, ...properties }, text);
const options = (pairs) => pairs.map(([value, text]) => new Option(text, value));
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function menu(properties, pairs, value, barred, choose) {
  const select = make("select", properties, ...options(pairs));
  for (const option of select.options) option.disabled = barred.includes(option.value) && option.value !== value;
  select.value = value;
  let isByKey = false;
  let timer;
  const commit = () => {
    clearTimeout(timer);
    if (select.value !== value) choose((value = select.value));
  };
  select.addEventListener("pointerdown", () => (isByKey = false));
  select.addEventListener("keydown", ({ key }) => (key === "Enter" ? commit() : (isByKey = true)));
  select.onchange = () => {
    clearTimeout(timer);
    if (isByKey) timer = setTimeout(commit, PAUSE);
    else commit();
  };
  select.onblur = commit;
  return select;
}

function box(properties, value, store) {
  const input = make("input", { ...properties, defaultValue: value, autocomplete: "off" });
  const commit = () => input.value !== input.defaultValue && store((input.defaultValue = input.value));
  input.onblur = () => input.isConnected && !input.closest("[data-leaving]") && commit();
  input.addEventListener("keydown", ({ key }) => key === "Enter" && commit());
  return input;
}

function picture({ bars, ends, examples, categories }, colours) {
  if (!bars.length) return make("span", { className: "examples" }, examples);
  const stacks = [...bars[0]].map((_, position) => {
    const parts = bars.map((heights, k) => {
      const part = make("i");
      part.style.cssText = `height: ${(100 * parseInt(heights[position], BAR_DIGITS)) / (BAR_DIGITS - 1)}%; background: ${colours[k]}`;
      return part;
    });
    return make("span", {}, ...parts);
  });
  const drawing = make("span", { className: "stacks", role: "img", label: examples, title: examples }, ...stacks);
  drawing.classList.toggle("apart", categories?.length <= 12);
  return make("span", { className: "picture" }, drawing, ...ends.map((end) => make("small", {}, end)));
}

class ColumnList {
  constructor(root) {
    Object.assign(this, { root, sender: `${Math.random()}`, sent: 0, waiting: [], drawn: new Map() });
    this.alert = root.querySelector(".refusal");
    const restart = () => this.draw((this.listed = PAGE));
    this.part("show").append(...options(Object.entries(LISTS).map(([key, [text]]) => [key, text])));
    this.part("search").oninput = this.part("show").onchange = restart;
    this.part("asked").onclick = ({ target }) => restart((target.ariaPressed = target.ariaPressed !== "true"));
    this.part("more").onclick = () => this.draw((this.listed += 2 * PAGE));
    this.part("all").onchange = ({ target }) => this.choose(this.matching, target.checked);
    this.part("clear").onclick = () => {
      this.choose(this.data.lines, false);
      this.part("all").focus();
    };
    this.part("filter").onclick = () => this.showCondition(this.part("condition").hidden);
    this.part("condition").onsubmit = (event) => this.addCondition(event);
    this.part("condition").elements.column.onchange = () => this.fitCondition();
    this.part("bulk").onsubmit = (event) => this.applyToChosen(event);
    root.onkeydown = (event) => this.move(event);
  }

  part(id) {
    return this.root.querySelector(`[data-id="${CSS.escape(id)}"]`);
  }

  update(data, trigger) {
    const isAnotherTable = data.table !== this.data?.table;
    Object.assign(this, { data, trigger });
    if (isAnotherTable) this.start();
    if (data.done[0] === this.sender) this.waiting = this.waiting.filter(({ number }) => number > data.done[1]);
    // What is on screen is newer than an answer to only some of the edits.
    if (!this.waiting.length) this.draw();
    this.root.toggleAttribute("data-busy", this.waiting.length > 0);
  }

  start() {
    Object.assign(this, { listed: PAGE, chosen: new Set(), open: new Set(), waiting: [], anchor: null });
    this.part("search").value = "";
    this.part("show").value = "all";
    this.showCondition(false);
    const { role, kind } = this.part("bulk").elements;
    const shared = this.data.roles.filter(([key]) => ["feature", "unused"].includes(key));
    role.replaceChildren(...options([["", "Role…"], ...shared]));
    kind.replaceChildren(...options([["", "Kind…"], ...this.data.kinds]));
  }

  // All unanswered edits go again, since the server may see only the last of several quick messages.
  send(...edits) {
    this.waiting.push(...edits.map((edit) => ({ ...edit, number: ++this.sent })));
    // A line is drawn again even if its edit is refused, so that it shows what holds.
    const keys = edits.flatMap((edit) => edit.keys);
    for (const key of keys) if (this.drawn.has(key)) this.drawn.get(key).state = null;
    this.edited = keys.length === 1 && edits[0].what !== "add_filter" ? keys[0] : null;
    this.root.setAttribute("data-busy", "");
    this.trigger("edits", { sender: this.sender, table: this.data.table, edits: this.waiting });
  }

  draw() {
    const { lines, classes, filters, refusal } = this.data;
    const asked = this.part("asked");
    const nAsked = lines.filter((line) => line.question).length;
    Object.assign(asked, { hidden: !nAsked, textContent: counted(nAsked, "question") });
    if (!nAsked) asked.ariaPressed = false;
    const words = this.part("search").value.toLowerCase().split(/\s+/);
    const isListed = LISTS[this.part("show").value][1];
    this.matching = lines.filter((line) => {
      const text = `${line.name} ${line.title} ${line.reason}`.toLowerCase();
      const isAsked = line.question || asked.ariaPressed !== "true";
      return isListed(line) && isAsked && words.every((word) => text.includes(word));
    });
    const legend = classes.map(({ name, colour }) => make("span", { style: `--tint: ${colour}` }, name));
    this.root.querySelector(".legend").replaceChildren(...(classes.length > 1 ? legend : []));
    const chips = filters.map(({ text, edit }) =>
      button(`${text} ✕`, () => this.part("filter").focus() || this.send(edit), { label: `Remove the condition: ${text}`, className: "credal-action" }),
    );
    this.part("filters").replaceChildren(...(chips.length ? ["Only rows where", ...chips] : []));
    const shown = this.matching.slice(0, this.listed);
    this.drawLines(shown);
    this.alert.textContent = refusal;
    const line = this.drawn.get(this.edited)?.item;
    if (line) line.append(this.alert);
    else this.part("filters").after(this.alert);
    if (refusal && refusal !== this.refusal) this.alert.scrollIntoView({ block: "nearest" });
    this.refusal = refusal;
    const isWhole = shown.length === lines.length;
    const count = `${shown.length.toLocaleString("en")} listed, of ${counted(this.matching.length, "column")}.`;
    this.part("count").textContent = isWhole ? "" : shown.length ? count : "No column matches.";
    this.part("more").hidden = shown.length === this.matching.length;
    this.drawChosen();
  }

  // A line that has not changed stays as it is. In one that has, the cursor and half-typed text stay.
  drawLines(lines) {
    const list = this.root.querySelector("ul");
    const active = document.activeElement;
    const place = [...list.children].findIndex((item) => item.contains(active));
    const drawn = new Map();
    for (const line of lines) {
      const state = JSON.stringify([line, this.open.has(line.key), this.data.classes]);
      const before = this.drawn.get(line.key);
      drawn.set(line.key, before?.state === state ? before : { state, item: this.item(line) });
    }
    const items = [...drawn.values()].map(({ item }) => item);
    for (const item of [...list.children].filter((each) => !items.includes(each))) {
      item.dataset.leaving = "";
      item.remove();
    }
    items.forEach((item, position) => list.children[position] === item || list.insertBefore(item, list.children[position] ?? null));
    this.drawn = drawn;
    if (place < 0 || active.isConnected) return;
    const twin = this.part(active.dataset.id);
    if (twin && active.type === "text" && active.value !== active.defaultValue) twin.value = active.value;
    const nextAnswer = items.slice(place).find((item) => item.querySelector(".question"))?.querySelector(".question button");
    const standIn = (active.closest(".question") && nextAnswer) || (items[place] ?? items.at(-1))?.querySelector("input");
    (twin ?? standIn ?? this.part("search")).focus();
    if (twin?.type === "text") twin.setSelectionRange(active.selectionStart, active.selectionEnd);
  }

  item(line) {
    const { key, name, barred } = line;
    const edit = (what) => (value) => this.send({ what, keys: [key], value });
    const control = (what, words) => ({ id: `${key}/${what}`, label: `${words} ${name}` });
    const toggle = () => this.draw(this.open.delete(key) || this.open.add(key));
    const tick = ({ target, shiftKey }) => {
      const [from, to] = [shiftKey ? this.anchor : key, key].map((end) => this.matching.findIndex((each) => each.key === end));
      this.choose(from < 0 ? [line] : this.matching.slice(Math.min(from, to), Math.max(from, to) + 1), target.checked);
      this.anchor = key;
    };
    const shownAs = [line.title, line.unit && `(${line.unit})`].filter(Boolean).join(" ");
    const roles = line.role === "labels" ? [["labels", "Labels"]] : this.data.roles;
    const cells = [
      make("input", { type: "checkbox", onclick: tick, ...control("choose", "Choose") }),
      make("span", { className: "name", title: name }, make("b", {}, name), shownAs && make("small", {}, shownAs)),
      picture(line, this.data.classes.map(({ colour }) => colour)),
      make("span", { className: "gaps", label: `Gaps: ${line.gaps || "none"}` }, line.gaps),
      menu(control("role", "Role of"), roles, line.role, barred, edit("role")),
      line.role === "feature" ? menu(control("kind", "Kind of"), this.data.kinds, line.kind, barred, edit("kind")) : make("span"),
      make("span", { className: "reason" }, line.reason),
      button("Edit", toggle, { ariaExpanded: this.open.has(key), ...control("edit", "Edit") }),
    ];
    const answers = line.question?.answers.map(({ text, edit }, k) => button(text, () => this.send(edit), { id: `${key}/${line.question.text}/${k}`, className: "credal-action" }));
    const item = make(
      "li",
      { className: line.role },
      make("div", { className: "line" }, ...cells),
      answers && make("div", { className: "question", role: "group", label: line.question.text }, line.question.text, ...answers),
      this.open.has(key) && this.details(line, edit, control),
    );
    return item;
  }

  details(line, edit, control) {
    const field = (what, words, placeholder) =>
      make("label", {}, words, box({ ...control(what, `${words}:`), placeholder }, line[what], edit(what)));
    const fields = [
      field("title", "Name to show", line.name),
      field("unit", "Unit", ""),
      field("codes", "Codes that mean a gap", "such as -9; 999"),
      "cuts" in line && field("cuts", "Cut into classes at", "such as 18.5; 25"),
    ];
    return make("div", { className: "details" }, make("div", {}, ...fields), line.categories && this.categories(line, edit));
  }

  categories(line, edit) {
    // Quick edits build on each other, before the server has answered the first.
    const pairs = line.categories.map(([cell, name]) => [cell, name]);
    const store = () => edit("categories")(pairs.map((pair) => [...pair]));
    const rows = line.categories.map(([cell, name, count], position) => {
      const pair = pairs[position];
      const id = (what) => `${line.key}/${what}/${cell}`;
      const shift = (step) => () => {
        const from = pairs.indexOf(pair);
        if (pairs[from + step]) store(pairs.splice(from + step, 0, ...pairs.splice(from, 1)));
      };
      const rename = (text) => store((pair[1] = text));
      const cells = [
        [button("↑", shift(-1), { id: id("up"), label: `Move ${cell} up` }), button("↓", shift(1), { id: id("down"), label: `Move ${cell} down` })],
        [cell],
        [count.toLocaleString("en")],
        [box({ id: id("name"), label: `Name of ${cell} in ${line.name}`, placeholder: cell }, name === cell ? "" : name, rename)],
        [!line.cuts && button("Is a gap", () => edit("add_code")(cell), { id: id("gap"), label: `${cell} is a gap in ${line.name}` })],
      ];
      return make("tr", {}, ...cells.map((content) => make("td", {}, ...content)));
    });
    const headings = ["Order", "Value", "Rows", "Name (equal names merge)"].map((text) => make("th", {}, text));
    return make("table", {}, make("tr", {}, ...headings), ...rows);
  }

  choose(lines, isChosen) {
    for (const { key } of lines) isChosen ? this.chosen.add(key) : this.chosen.delete(key);
    this.drawChosen();
  }

  drawChosen() {
    for (const [key, { item }] of this.drawn) item.querySelector("input").checked = this.chosen.has(key);
    const nChosen = this.matching.filter(({ key }) => this.chosen.has(key)).length;
    Object.assign(this.part("all"), { checked: nChosen > 0 && nChosen === this.matching.length, indeterminate: nChosen > 0 && nChosen < this.matching.length });
    this.part("bulk").hidden = !this.chosen.size;
    this.part("bulk").querySelector("b").textContent = `${counted(this.chosen.size, "column")} chosen`;
  }

  applyToChosen(event) {
    event.preventDefault();
    const { role, kind, code } = event.target.elements;
    const values = Object.entries({ role: role.value, add_code: code.value.trim(), kind: kind.value }).filter(([, value]) => value);
    if (values.length) this.send(...values.map(([what, value]) => ({ what, keys: [...this.chosen], value })));
    event.target.reset();
  }

  showCondition(isShown) {
    const form = this.part("condition");
    form.hidden = !isShown;
    this.part("filter").ariaExpanded = isShown;
    if (!isShown) return;
    form.elements.column.replaceChildren(...options(this.data.lines.map(({ key, name }) => [key, name])));
    form.elements.column.focus();
    this.fitCondition();
  }

  fitCondition() {
    const { column, comparison } = this.part("condition").elements;
    const line = this.data.lines.find(({ key }) => key === column.value);
    comparison.replaceChildren(...options(this.data.comparisons.slice(0, line.isText ? 2 : undefined)));
    const looks = { name: "limit", label: "Value of the condition", required: true };
    const listed = !line.cuts && line.categories?.map(([cell, name]) => [cell, name]);
    this.part("limit").replaceChildren(listed ? make("select", looks, ...options(listed)) : make("input", { ...looks, size: 12, autocomplete: "off" }));
  }

  addCondition(event) {
    event.preventDefault();
    const { column, comparison, limit } = event.target.elements;
    this.send({ what: "add_filter", keys: [column.value], value: [comparison.value, limit.value] });
    this.showCondition(false);
    this.part("filter").focus();
  }

  // Up and down go to the same box or button of the next line, and "/" to the search.
  move(event) {
    const { key, target } = event;
    if (key === "/" && !target.matches("input:not([type=checkbox])")) {
      event.preventDefault();
      this.part("search").focus();
    }
    const step = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" }[key];
    const isInALine = target.matches("li .line > :is(input, button)");
    if (!step || !(isInALine || target === this.part("search"))) return;
    event.preventDefault();
    const item = isInALine ? target.closest("li")[step] : this.root.querySelector("li");
    item?.querySelector(`.line > ${target.localName}`).focus();
  }
}

const lists = new WeakMap();

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".credal-columns");
  if (!lists.has(root)) lists.set(root, new ColumnList(root));
  lists.get(root).update(JSON.parse(new TextDecoder().decode(data)), setTriggerValue);
}
