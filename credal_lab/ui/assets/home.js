// The opening map. It works EK-NN out here, so that it need wait for no library, on either side.

const CELL = 4;
const MARGIN = { left: 44, right: 8, top: 8, bottom: 36 };

function nearest(rows, k, x, y) {
  const near = [];
  for (const row of rows) {
    const squared = (row[0] - x) ** 2 + (row[1] - y) ** 2;
    let place = near.length;
    while (place && squared < near[place - 1].squared) place--;
    if (place < k) near.splice(place, 0, { row, squared });
    if (near.length > k) near.pop();
  }
  return near;
}

// Dempster's rule for witnesses who each support one class: its mass for each class, then ignorance.
function pooled({ rows, k, alpha, gamma, classes }, x, y) {
  const near = nearest(rows, k, x, y);
  const doubts = classes.map(() => 1);
  for (const each of near) {
    each.trust = alpha * Math.exp(-gamma * each.squared);
    doubts[each.row[2]] *= 1 - each.trust;
  }
  const odds = [...doubts.map((doubt) => 1 / doubt - 1), 1];
  const total = odds.reduce((a, b) => a + b);
  return { near, masses: odds.map((each) => each / total) };
}

function sentence(names, masses) {
  const ignorance = masses.at(-1);
  const [first, second] = names.map((_, k) => k).sort((a, b) => masses[b] - masses[a]);
  if (ignorance > 0.5) return "Its neighbours say too little, so the honest answer is “I don't know”.";
  if (masses[second] > 0.15) return `Its neighbours disagree: it is ${names[first]} or ${names[second]}.`;
  return `Its neighbours point to ${names[first]}.`;
}

export default function showOpeningMap({ parentElement, data }) {
  const root = parentElement.querySelector(".credal-home");
  const [map, layer] = root.querySelectorAll("canvas");
  const bars = root.querySelector(".credal-bars");
  const { extent: [right, top], tints, classes } = data;
  let spot = root.spot ?? data.start;
  const model = root.model ??= { ...data };
  let unit = 1;
  const pixel = (x, y) => [MARGIN.left + unit * x, MARGIN.top + unit * (top - y)];

  function drawMap() {
    unit = (map.parentElement.clientWidth - MARGIN.left - MARGIN.right) / right;
    const [width, height] = [map.parentElement.clientWidth, MARGIN.top + unit * top + MARGIN.bottom];
    for (const canvas of [map, layer]) {
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      canvas.getContext("2d").scale(devicePixelRatio, devicePixelRatio);
    }
    const cells = Object.assign(document.createElement("canvas"), { width: right * 12, height: top * 12 });
    const paint = cells.getContext("2d");
    for (let i = 0; i < cells.width; i++) {
      for (let j = 0; j < cells.height; j++) {
        const { masses } = pooled(model, (i + 0.5) / 12, top - (j + 0.5) / 12);
        const strongest = Math.max(...masses.slice(0, -1));
        for (const [tint, opacity] of [[tints.at(-1), 0.3 * masses.at(-1)], [tints[masses.indexOf(strongest)], 0.45 * strongest]]) {
          Object.assign(paint, { fillStyle: tint, globalAlpha: opacity });
          paint.fillRect(i, j, 1, 1);
        }
      }
    }
    const pen = map.getContext("2d");
    pen.drawImage(cells, ...pixel(0, top), unit * right, unit * top);
    for (const [x, y, k] of data.rows) {
      pen.fillStyle = tints[k];
      pen.beginPath();
      pen.arc(...pixel(x, y), Math.min(CELL, unit / 20), 0, 7);
      pen.fill();
    }
    pen.strokeStyle = "rgba(128,128,128,0.35)";
    pen.strokeRect(...pixel(0, top), unit * right, unit * top);
    Object.assign(pen, { fillStyle: getComputedStyle(root).color, font: "13px 'Source Sans', sans-serif", textAlign: "center" });
    for (let x = 0; x < right; x++) pen.fillText(x, pixel(x, 0)[0], height - 21);
    for (let y = 0; y < top; y++) pen.fillText(y, MARGIN.left - 10, pixel(0, y)[1] + 4);
    pen.fillText("petal length (cm)", pixel(right / 2, 0)[0], height - 4);
    pen.rotate(-Math.PI / 2);
    pen.fillText("petal width (cm)", -pixel(0, top / 2)[1], 14);
    drawCase();
    root.dataset.drawn = "1";
  }

  function drawCase() {
    const { near, masses } = pooled(model, ...spot);
    Object.assign(root, { spot, masses });
    const pen = layer.getContext("2d");
    pen.clearRect(0, 0, layer.width, layer.height);
    for (const { row, trust } of near) {
      Object.assign(pen, { strokeStyle: tints[row[2]], lineWidth: 0.5 + 4 * trust });
      pen.beginPath();
      pen.moveTo(...pixel(...spot));
      pen.lineTo(...pixel(...row));
      pen.stroke();
    }
    Object.assign(pen, { strokeStyle: getComputedStyle(root).color, lineWidth: 2.5 });
    pen.beginPath();
    pen.arc(...pixel(...spot), 10, 0, 7);
    pen.stroke();
    masses.forEach((mass, k) => {
      bars.children[k].style.setProperty("--share", mass);
      bars.children[k].lastChild.textContent = mass.toFixed(2);
    });
    root.querySelector("output").textContent = sentence(classes, masses);
  }

  function moveTo(x, y) {
    spot = [Math.max(0, Math.min(right, x)), Math.max(0, Math.min(top, y))];
    drawCase();
  }

  bars.innerHTML = [...classes, "ignorance"].map((name, k) => `<div style="--tint:${tints[k]}"><span>${name}</span><i></i><b></b></div>`).join("");
  for (const slider of root.querySelectorAll("input")) {
    slider.value = slider.nextSibling.textContent = model[slider.name];
    slider.oninput = () => {
      model[slider.name] = slider.nextSibling.textContent = slider.valueAsNumber;
      drawMap();
    };
  }
  layer.onpointerdown = layer.onpointermove = ({ type, buttons, pointerId, offsetX, offsetY }) => {
    if (type === "pointerdown") layer.setPointerCapture(pointerId);
    if (buttons) moveTo((offsetX - MARGIN.left) / unit, top - (offsetY - MARGIN.top) / unit);
  };
  layer.onkeydown = (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo(spot[0] + step[0] / 10, spot[1] + step[1] / 10);
  };
  const resizing = new ResizeObserver(() => root.clientWidth && root.clientWidth !== root.drawnAt && (root.drawnAt = root.clientWidth, drawMap()));
  root.drawnAt = 0;
  resizing.observe(root);
  return () => resizing.disconnect();
}
