// Animations on the virtual clock, which note their own truth.
const easeInOut = time => (1 - Math.cos(Math.PI * time)) / 2;

// Values are whole numbers, so that a noted frame always differs from the one before.
function animate({what, kind, element, seconds, from, to, ease = easeInOut, draw, done, stall}) {
  const changed = noteDuration(what, kind, element), count = framesIn(seconds);
  const valueAt = runs => Math.round(from + (to - from) * ease((runs + 1) / count));
  const [stallStart, stallFrames] = (stall ?? [0, 0]).map(framesIn);
  let shown = from;
  eachFrame(runs => {
    if (stall && runs === stallStart) noteGlitch("stall", element, stallFrames, valueAt(runs + stallFrames) - shown);
    const stalled = runs >= stallStart && runs < stallStart + stallFrames;
    if (!stalled && valueAt(runs) !== shown) {
      draw(shown = valueAt(runs));
      changed();
    }
    return runs + 1 < count || void done?.();
  });
}

function fade(what, element, from, to) {
  const draw = percent => {
    element.style.opacity = percent / 100;
    element.hidden = percent === 0;
  };
  animate({what, kind: "transition", element, seconds: 0.3, from, to, ease: time => time, draw});
}

function slide(what, element, from, to, options) {
  animate({what, kind: "move", element, seconds: 0.4, from, to, draw: x => element.style.translate = `${x}px`, ...options});
}

function spin(what, spinner, seconds, done) {
  const changed = noteDuration(what, "busy", spinner.parentElement);
  eachFrame(runs => {
    spinner.hidden = runs === framesIn(seconds);
    if (spinner.hidden) return void done();
    spinner.style.rotate = `${runs * 720 / fps % 360}deg`;
    changed();
    return true;
  });
}

function show(element, text) {
  element.textContent = text;
  element.hidden = false;
  noteResponse(text);
}

// The browser's own caret blinks by real time. This one stays lit while keys are pressed, as that does.
function blink(caret, place) {
  let litAt = 0;
  for (const event of ["keydown", "focusin"]) addEventListener(event, () => litAt = frame);
  eachFrame(() => {
    caret.hidden = !place() || (frame - litAt) % fps >= fps / 2;
    return true;
  });
}
