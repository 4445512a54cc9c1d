// The shop's glitches. Each lasts as many frames at either rate, and no two overlap.
function glitch(seconds, kind, element, frames, [property, value], dx, dy) {
  after(seconds, () => eachFrame(runs => {
    if (runs === 0) noteGlitch(kind, element, frames, dx, dy);
    element.style[property] = runs < frames ? value : "";
    return runs < frames;
  }));
}

function injectFaults() {
  for (const seconds of [0.6, 1.7, 2.7, 3.9, 5.0, 6.3, 7.2]) {
    glitch(seconds, "jump", $("#summary"), 1, ["translate", "12px"], 12, 0);
  }
  for (const seconds of [1.0, 4.7, 6.8]) glitch(seconds, "jump", $("#toolbar"), 2, ["translate", "0 2px"], 0, 2);
  for (const [seconds, frames] of [[2.0, 1], [3.4, 2], [5.4, 3], [7.5, 1]]) {
    glitch(seconds, "flicker", $("#badge"), frames, ["visibility", "hidden"]);
  }
  // This red has the luma of the button's blue.
  for (const seconds of [3.0, 5.9]) glitch(seconds, "flicker", $("#place"), 2, ["background", "#c83737"]);
  after(4.3, () => {
    $("#flash").hidden = false;
    noteGlitch("flicker", $("#flash"), 1);
    eachFrame(runs => runs === 0 || void ($("#flash").hidden = true));
  });
  after(8.4, () => {
    noteGlitch("shift", $("#content"), 1, 0, 40);
    $("#banner").hidden = false;
  });
  configure({drawer: {seconds: 0.9, stall: [0.3, 0.3]}});
}
