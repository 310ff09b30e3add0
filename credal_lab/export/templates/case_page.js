// MODEL stands above. Its names are the user's text, so they reach the page only as text nodes.

const TIE = 1e-12;
const LOG_ZERO = -1e300;
const FAINT = 0.05;
const PLOT = { width: 160, top: 5, bottom: 55, height: 72, side: 6 };
const { classes, features, tints } = MODEL;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.indexOf(Math.max(...values));
const percent = (share) => `${Math.round(100 * share)}%`;
const written = (number) => String(number).replace("-", "−");

// The mathematics, as in evcore's EvidentialAdditive and pooled_interval.

function weightsAt({ knots, weights }, value) {
  const next = knots.findIndex((knot) => knot > value);
  if (next <= 0) return weights[next < 0 ? knots.length - 1 : 0];
  const along = (value - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return weights[next].map((high, k) => (1 - along) * weights[next - 1][k] + along * high);
}

function pooled(values) {
  const pieces = values.map((weights) => weights.map((weight, k) => weight + MODEL.base[k] / values.length));
  const support = classes.map((_, k) => sum(pieces.map((weights) => Math.max(weights[k], 0))));
  const against = classes.map((_, k) => sum(pieces.map((weights) => Math.max(-weights[k], 0))));
  const logSupport = (weight) => Math.max(Math.log(-Math.expm1(-weight)), LOG_ZERO);
  const ruledOut = against.map(logSupport);
  const logFor = support.map((weight, k) => weight - against[k] + logSupport(weight));
  const logLeft = against.map((weight, k) => sum(ruledOut.slice(0, k)) - weight);
  const shift = Math.max(...logFor, ...logLeft);
  const total = sum([...logFor, ...logLeft].map((log) => Math.exp(log - shift)));
  const normalised = (log) => Math.exp(log - shift) / total;
  const alone = (k) => sum(ruledOut.filter((_, other) => other !== k)) - against[k];
  return {
    belief: logFor.map((log, k) => normalised(log) + normalised(alone(k))),
    plausibility: support.map((weight, k) => normalised(weight - against[k])),
    ignorance: normalised(-sum(against)),
    conflict: Math.max(0, 1 - total * Math.exp(shift - sum(support))),
  };
}

// Reading a field gives its value, or why it is declined, or neither if it is empty.

function read(feature, typed) {
  const text = typed.trim().replace(/−/g, "-");
  if (!text) return {};
  if (feature.categories) return { value: Number(text) };
  const number = text.match(MODEL.typedValue);
  if (!number) return { problem: "Type a number, without its unit." };
  if (number[1]) return { problem: `Write ${text.replace(",", "")} or ${text.replace(",", ".")}.` };
  const value = Number(text.replace(",", "."));
  if (value >= feature.low && value <= feature.high) return { value };
  return { problem: `Outside the data (${range(feature)}). Check the unit, or leave it empty.` };
}

const range = ({ low, high }) => `${written(low)} to ${written(high)}`;

// Words.

function finding({ belief, plausibility, ignorance }) {
  if (ignorance >= MODEL.noEvidence) return "These values give no evidence.";
  const isOpen = (k) => plausibility[k] >= Math.max(...belief) - TIE;
  const lag = (k) => Math.min(Math.log(Math.max(...plausibility) / plausibility[k]), MODEL.greatestLag);
  const kept = classes.filter((_, k) => isOpen(k) || lag(k) <= MODEL.greatestLags[k]).map(({ name }) => name);
  const [first, second] = [...plausibility].sort((a, b) => b - a);
  const lead = (first - second) / sum(plausibility);
  const best = classes[largest(plausibility)].name;
  if (kept.length === 1) return `The evidence points to ${best}.${lead < MODEL.closeCall ? " It is a close call." : ""}`;
  if (classes.filter((_, k) => isOpen(k)).length === 1) {
    return `The evidence favours ${best}, but not enough to rule out ${listed(kept.filter((name) => name !== best))}.`;
  }
  return `The evidence cannot decide between ${listed(kept)}.${lead < MODEL.leastLead ? "" : ` It leans to ${best}.`}`;
}

function listed(names) {
  if (names.length > 4) return `${names.length} classes`;
  return [names.slice(0, -1).join(", "), names[names.length - 1]].filter(Boolean).join(" and ");
}

function trackRecord({ plausibility }) {
  const confidence = Math.max(...plausibility) / sum(plausibility);
  const { rows, right } = MODEL.record.filter((band) => band.from <= confidence).pop();
  if (!rows) return "No test case was about this sure, so such a claim is untested.";
  return `Of test cases about this sure, the first choice was right for ${right} in ${rows} (${percent(right / rows)}).`;
}

function hint(feature) {
  if (!feature.categories) return range(feature);
  return feature.hidesSome ? "If it is not listed, leave this." : "";
}

function testimony(weights) {
  const [high, low] = [Math.max(...weights), Math.min(...weights)];
  if (high - low < FAINT) return "Says almost nothing.";
  const favoured = `For ${classes[weights.indexOf(high)].name}`;
  if (classes.length === 2) return `${favoured}: weight ${(high - low).toFixed(1)}`;
  return `${favoured} (${high.toFixed(1)}), against ${classes[weights.indexOf(low)].name} (${(-low).toFixed(1)})`;
}

// Drawing.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const part = (id) => document.getElementById(id);
const swatch = (tint) => html("i", { class: "swatch", style: `background: ${tint}` });

// With two classes, one curve is the other upside down.
const drawn = classes.length === 2 ? [1] : classes.map((_, k) => k);
const heaviest = Math.max(FAINT, ...features.flatMap(({ weights }) => weights.map((line) => Math.max(...line.map(Math.abs)))));

function plot(feature, value) {
  const { knots, categories } = feature;
  const { width, top, bottom, height, side } = PLOT;
  const [low, high] = categories ? [-0.5, knots.length - 0.5] : [feature.low, feature.high];
  const x = (at) => side + ((at - low) / (high - low)) * (width - 2 * side);
  const y = (weight) => top + ((heaviest - weight) / (2 * heaviest)) * (bottom - top);
  const band = (from, fill) => svg("rect", { y: from, width, height: y(0), fill, opacity: 0.13 });
  const shapes = classes.length === 2 ? [band(0, classes[1].tint), band(y(0), classes[0].tint)] : [];
  shapes.push(svg("path", { d: `M0 ${y(0)}H${width}`, stroke: "#8a92a0" }));
  for (const k of drawn) {
    const stroke = classes.length === 2 ? "#1f2430" : classes[k].tint;
    const level = (at) => y(weightsAt(feature, at)[k]);
    const d = categories
      ? knots.map((at) => `M${x(at - 0.35)} ${level(at)}H${x(at + 0.35)}`).join("")
      : `M${[low, ...knots, high].map((at) => `${x(at)} ${level(at)}`).join("L")}`;
    shapes.push(svg("path", { d, stroke, fill: "none", "stroke-width": 2 }));
    if (value !== undefined) shapes.push(svg("circle", { cx: x(value), cy: level(value), r: 4, fill: stroke }));
  }
  const label = (text, at, anchor) => svg("text", { x: at, y: height - 1, "text-anchor": anchor, fill: "#555d6b" }, text);
  const room = Math.floor(width / 6.5 / knots.length);
  const cut = (name) => (name.length > room ? `${name.slice(0, room - 1)}…` : name);
  if (!categories) shapes.push(label(written(low), 0, "start"), label(written(high), width, "end"));
  else if (room > 1) shapes.push(...categories.map((name, at) => label(cut(name), x(at), "middle")));
  return svg("svg", { width, height, role: "img", "aria-label": `The weights of ${feature.name}` }, ...shapes);
}

function bar(name, tint, least, most = least) {
  const stops = `${tint} ${100 * least}%, ${tint}55 0 ${100 * most}%, #eef0f3 0`;
  const figures = percent(least) === percent(most) ? percent(least) : `${percent(least)} to ${percent(most)}`;
  const fill = html("i", { style: `background: linear-gradient(90deg, ${stops})` });
  return html("div", {}, html("span", {}, name), html("b", {}, figures), fill);
}

function showNumbers({ belief, plausibility, ignorance, conflict }) {
  part("bars").replaceChildren(
    ...classes.map(({ name, tint }, k) => bar(name, tint, belief[k], plausibility[k])),
    bar("ignorance", tints.ignorance, ignorance),
    bar("conflict", tints.conflict, conflict),
  );
  const piece = (share, tint) => html("i", { style: `width: ${100 * share}%; background: ${tint}` });
  const pieces = belief.map((share, k) => piece(share, classes[k].tint));
  const onSets = Math.max(0, 1 - sum(belief) - ignorance);
  const best = largest(plausibility);
  const said = ignorance >= MODEL.noEvidence ? "" : `Belief in ${classes[best].name} ${percent(belief[best])} · `;
  part("shares").replaceChildren(
    html("div", {}, ...pieces, piece(onSets, tints.sets), piece(ignorance, tints.ignorance)),
    html("small", {}, `${said}ignorance ${percent(ignorance)} · conflict ${percent(conflict)}`),
  );
}

function field(feature, number) {
  const id = `feature${number}`;
  const blank = "not known";
  const options = feature.categories?.map((name, value) => html("option", { value }, name));
  // A phone's keypad for decimals has no minus sign.
  const inputmode = feature.low < 0 ? "text" : "decimal";
  const input = options
    ? html("select", { id }, html("option", { value: "" }, blank), ...options)
    : html("input", { id, inputmode, placeholder: blank, "aria-describedby": `${id}note` });
  const note = html("small", { id: `${id}note` });
  const node = html("div", { class: "field" }, html("label", { for: id }, feature.name), html("div", {}, input, note), plot(feature));
  return { feature, input, note, node };
}

const fields = features.map(field);

// Returns the numbers that it shows, or null if a value is declined.
function update() {
  const pieces = [];
  const declined = [];
  for (const { feature, input, note, node } of fields) {
    const { value, problem } = read(feature, input.value);
    const weights = value === undefined ? null : weightsAt(feature, value);
    if (weights) pieces.push(weights);
    if (problem) declined.push(feature.name);
    node.classList.toggle("declined", Boolean(problem));
    note.textContent = problem ?? (weights ? testimony(weights) : hint(feature));
    node.lastChild.replaceWith(plot(feature, value));
  }
  const interval = pooled(pieces);
  const headline = pieces.length ? finding(interval) : "Nothing is known of this case yet.";
  part("headline").textContent = declined.length ? `No answer: check ${declined.join(", ")}.` : headline;
  part("record").textContent = interval.ignorance >= MODEL.noEvidence ? "" : trackRecord(interval);
  showNumbers(interval);
  part("shares").style.visibility = declined.length ? "hidden" : "";
  part("details").hidden = declined.length > 0 || !pieces.length;
  return declined.length ? null : interval;
}

const named = ({ name, tint }) => [swatch(tint), name];
part("key").append(
  "How common each class is counts too. Beside each field is what its values add, all on one scale. ",
  ...(classes.length === 2
    ? ["Above the line is for ", ...named(classes[1]), ", and below it for ", ...named(classes[0]), "."]
    : ["Above the line is for a class, and below it against: ", ...classes.flatMap((each) => [...named(each), " "])]),
);
part("fields").append(...fields.map(({ node }) => node));
part("fields").addEventListener("input", update);
part("fields").addEventListener("reset", () => setTimeout(update));
part("fields").addEventListener("submit", (event) => event.preventDefault());
update();
