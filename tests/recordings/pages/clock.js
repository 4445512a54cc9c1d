// The virtual clock. A page changes only through these jobs and through input, never by real time.
const fps = Number(new URLSearchParams(location.search).get("fps"));
const $ = selector => document.querySelector(selector);
const framesIn = seconds => Math.round(seconds * 30) * fps / 30;
let frame = 0;
let jobs = [];
let underPointer = null;

// Runs `job` on every frame from this one, with the count of its earlier runs, while it returns true.
function eachFrame(job) {
  let runs = 0;
  jobs.push(() => job(runs++));
}

function after(seconds, action) {
  eachFrame(runs => runs < framesIn(seconds) || void action());
}

// Returns whether the pointer is now over another element.
function beginFrame(x, y) {
  const continuing = [];
  // The loop also reaches the jobs that these jobs add.
  for (const job of jobs) if (job()) continuing.push(job);
  jobs = continuing;
  const previous = underPointer;
  underPointer = document.elementFromPoint(x, y);
  return underPointer !== previous;
}

// Returns a text that is equal for frames that look the same, and the pointer's shape.
function endFrame() {
  frame++;
  const all = selector => [...document.querySelectorAll(selector)];
  const state = [
    innerWidth, innerHeight, document.body.outerHTML,
    all("input").map(input => [input.value, input.checked, input.matches(":focus")]),
    [":hover", ":active"].map(how => all(`:is(button, a, label, .row)${how}`).map(element => element.textContent)),
  ];
  const shape = getComputedStyle(underPointer).cursor;
  return [JSON.stringify(state), ["pointer", "text"].includes(shape) ? shape : "default"];
}
