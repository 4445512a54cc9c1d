// What the page really did, and on which frames.
const glitches = [], durations = [], responses = [];
let stepEnd = 0;

// The part of an element that is within the window.
function boxOf(element) {
  const {left, top, right, bottom} = element.getBoundingClientRect();
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  return [x, y, Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y].map(Math.round);
}

function describe(selector) {
  const element = $(selector);
  return [boxOf(element), element.placeholder || element.innerText.trim() || null];
}

function noteGlitch(kind, element, frames, dx = 0, dy = 0) {
  glitches.push({kind, frame, frames, box: boxOf(element), dx, dy});
}

function union([x, y, width, height], [x2, y2, width2, height2]) {
  const [left, top] = [Math.min(x, x2), Math.min(y, y2)];
  return [left, top, Math.max(x + width, x2 + width2) - left, Math.max(y + height, y2 + height2) - top];
}

// Returns a function to call on each frame on which the element changes. The box covers its whole way.
function noteDuration(what, kind, element) {
  const duration = {what, kind, first: null, last: null, box: boxOf(element)};
  durations.push(duration);
  return () => {
    duration.first ??= frame;
    duration.last = frame;
    duration.box = union(duration.box, boxOf(element));
  };
}

function endStep() {
  stepEnd = frame;
  responses.push({});
}

// Credits the latest step with what this frame shows. It waits for the frame, when the step has been noted.
function noteResponse(result = null) {
  after(0, () => Object.assign(responses.at(-1), {result, response_seconds: +((frame - stepEnd) / fps).toFixed(4)}));
}

const truth = () => ({glitches, durations, responses});
