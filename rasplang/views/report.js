// Draws each scene on its canvas. Dragging, or the arrow keys, turn it; a double click turns it back.
for (const canvas of document.querySelectorAll("canvas[data-scene]")) {
  const scene = JSON.parse(canvas.dataset.scene);
  const size = 420, unit = size / 3.6, ratio = Math.max(2, devicePixelRatio);
  const pen = canvas.getContext("2d");
  let [turn, tilt] = scene.view;
  canvas.width = canvas.height = size * ratio;
  pen.scale(ratio, ratio);

  const flat = ([x, y, z]) => [
    size / 2 + unit * (x * Math.cos(turn) - y * Math.sin(turn)),
    size / 2 - unit * ((x * Math.sin(turn) + y * Math.cos(turn)) * Math.sin(tilt) + z * Math.cos(tilt)),
  ];

  function dots([points, colour, radius, opacity, outline]) {
    Object.assign(pen, { fillStyle: colour, strokeStyle: outline, globalAlpha: opacity, lineWidth: 1 });
    for (const point of points) {
      pen.beginPath();
      pen.arc(...flat(point), radius * unit, 0, 2 * Math.PI);
      pen.fill();
      if (outline) pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  function line([points, colour, width, style]) {
    const path = points.map(flat);
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: 1.2 * width });
    pen.setLineDash(style === "dotted" ? [2, 3] : []);
    pen.beginPath();
    for (const point of path) pen.lineTo(...point);
    pen.stroke();
    pen.setLineDash([]);
    if (style !== "arrow") return;
    const [[fromX, fromY], [x, y]] = path.slice(-2), back = Math.atan2(fromY - y, fromX - x);
    pen.beginPath();
    pen.moveTo(x, y);
    for (const side of [-0.4, 0.4]) pen.lineTo(x + 9 * Math.cos(back + side), y + 9 * Math.sin(back + side));
    pen.fill();
  }

  function draw() {
    pen.clearRect(0, 0, size, size);
    scene.dots.filter((group) => !group[4]).forEach(dots);
    scene.lines.forEach(line);
    scene.dots.filter((group) => group[4]).forEach(dots);
    Object.assign(pen, { fillStyle: "#222", strokeStyle: "#fff", lineWidth: 3, font: "12px sans-serif" });
    Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
    for (const [point, text] of scene.words) {
      pen.strokeText(text, ...flat(point));
      pen.fillText(text, ...flat(point));
    }
  }

  function move(across, down) {
    turn += across;
    tilt = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, tilt + down));
    draw();
  }

  let last = null;
  canvas.onpointerdown = (event) => (last = event);
  addEventListener("pointerup", () => (last = null));
  addEventListener("pointermove", (event) => {
    if (!last) return;
    move((event.clientX - last.clientX) / 100, (event.clientY - last.clientY) / 100);
    last = event;
  });
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
    if (!step) return;
    event.preventDefault();
    move(...step);
  };
  canvas.ondblclick = () => move(scene.view[0] - turn, scene.view[1] - tilt);
  draw();
}
