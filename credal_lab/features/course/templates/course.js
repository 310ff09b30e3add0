// Sliders and questions of an exported lesson.

// As in the app, the pictures' ink and paper follow the reader's theme.
function themed(json) {
  const { color, backgroundColor } = getComputedStyle(document.body);
  return json.replaceAll('"#1F2430"', `"${color}"`).replaceAll('"#FFFFFE"', `"${backgroundColor}"`);
}

function showFrame(figure, frame) {
  figure.querySelector("output").textContent = frame.label;
  figure.querySelector("input").ariaValueText = frame.label;
  figure.querySelector(".sentence").textContent = frame.sentence;
  figure.querySelector(".aside").textContent = frame.notes;
  const plots = figure.querySelector(".plots");
  frame.figures.forEach((each, place) => {
    const { data, layout } = structuredClone(each);
    if (innerWidth <= PHONE) stack(layout, data);
    const plot = plots.children[place] ?? plots.appendChild(document.createElement("div"));
    plot.style.height = `${layout.height}px`;
    Plotly.react(plot, drawable(data), layout, { displayModeBar: false, responsive: true });
  });
}

// As the app reads one: a decimal comma, a fraction and a percentage are all understood.
function typedNumber(text) {
  if (/(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)/.test(text)) return NaN;
  const [top, bottom = "1", more] = text.replace(",", ".").replace("−", "-").replace("%", "/100").split("/");
  return top.trim() && more === undefined ? Number(top) / Number(bottom) : NaN;
}

function judge(form) {
  const verdicts = [...form.querySelectorAll(".verdict")];
  const guess = form.elements.guess.value;
  const number = typedNumber(guess);
  const holds = (span) => !span || (span[0] <= number && number <= span[1]);
  let shown = verdicts.at(-1);
  if (form.querySelector("[type=radio]")) shown = verdicts[guess];
  else if (Number.isFinite(number)) shown = verdicts.find((each) => holds(JSON.parse(each.dataset.span)));
  for (const verdict of verdicts) verdict.hidden = verdict !== shown;
}

for (const figure of document.querySelectorAll(".live")) {
  const frames = JSON.parse(themed(figure.querySelector("script").textContent));
  const slider = figure.querySelector("input");
  slider.oninput = () => showFrame(figure, frames[slider.value]);
  slider.oninput();
}
for (const form of document.querySelectorAll(".question")) {
  form.onchange = form.onsubmit = (event) => { event.preventDefault(); judge(form); };
  form.onreset = () => form.querySelectorAll(".verdict").forEach((verdict) => { verdict.hidden = true; });
}
