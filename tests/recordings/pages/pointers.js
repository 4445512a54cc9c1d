// The pointer's shapes, as [x, y, grey, opacity] for each pixel, measured from the tip.
function pointerSprites() {
  const shapes = {
    default: ["M.5 .5v16l4-3.6 2.8 6.4 2.6-1.1-2.8-6.2h5.2z", "#000", "#fff"],
    pointer: ["M-1.5 1.5q2-3 4 0v5q2-1.5 3 .8q2-1.3 3 1q3-1 3 2v5l-2 5.2h-9l-6-9q1-3 5 1zM2.5 7v4M5.5 8v3M8.5 9v3", "#fff", "#000"],
    text: ["M-3.5-9.5h8v2h-3v15h3v2h-8v-2h3v-15h-3z", "#000", "#fff"],
  };
  const side = 48;
  return Object.fromEntries(Object.entries(shapes).map(([name, [outline, fillStyle, strokeStyle]]) => {
    const pen = new OffscreenCanvas(side, side).getContext("2d"), path = new Path2D(outline);
    pen.translate(side / 2, side / 2);
    Object.assign(pen, {fillStyle, strokeStyle, lineJoin: "round", lineWidth: name === "pointer" ? 1 : 2});
    pen.stroke(path);
    pen.fill(path);
    if (name === "pointer") pen.stroke(path);
    const {data} = pen.getImageData(0, 0, side, side);
    const pixel = (_, at) => [at % side - side / 2, Math.floor(at / side) - side / 2, data[4 * at], data[4 * at + 3] / 255];
    return [name, Array.from({length: side * side}, pixel).filter(([, , , opacity]) => opacity)];
  }));
}
