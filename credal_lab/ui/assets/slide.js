// A button that saves all the page's charts as one image, laid out as they are on screen.

const SCALE = 2;
const TITLE_ROOM = 44;
const CREDIT_ROOM = 36;

async function save({ title, credits }) {
  const charts = [...document.querySelectorAll(".credal-chart")];
  const boxes = charts.map((chart) => chart.querySelector(".credal-plot").getBoundingClientRect());
  const left = Math.min(...boxes.map((box) => box.left));
  const width = Math.max(...boxes.map((box) => box.right)) - left;
  // The sentences between the rows of charts are left out.
  const tops = [];
  let height = TITLE_ROOM;
  boxes.forEach((box, index) => {
    const isBeside = index && box.left > boxes[index - 1].left;
    tops.push(isBeside ? tops.at(-1) : height);
    height = Math.max(height, tops.at(-1) + box.height);
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: SCALE * width, height: SCALE * (height + CREDIT_ROOM) });
  const pen = canvas.getContext("2d");
  pen.scale(SCALE, SCALE);
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width, height + CREDIT_ROOM);
  Object.assign(pen, { fillStyle: "#1F2430", font: "bold 20px Arial, sans-serif" });
  pen.fillText(title, 12, 28);
  pen.font = "10px Arial, sans-serif";
  credits.forEach((credit, line) => pen.fillText(credit, 12, height + 14 * (line + 1), width - 24));
  for (const [index, { left: x, width: wide, height: high }] of boxes.entries()) {
    const image = new Image();
    image.src = await Plotly.toImage(charts[index].onPaper(), { format: "png", width: wide, height: high, scale: SCALE });
    await image.decode();
    pen.drawImage(image, x - left, tops[index], wide, high);
  }
  canvas.toBlob((blob) => {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: "figure.png" });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}

export default function ({ parentElement, data }) {
  parentElement.querySelector("button").onclick = () => save(data);
}
