// How the shop answers its user.
const settings = {loadSeconds: 1.5, fixed: true, drawer: {}};
const configure = changes => Object.assign(settings, changes);

const people = ["Mina Okafor", "Jon Alvarez", "Priya Nair", "Tom Becker", "Lena Fischer", "Omar Haddad", "Yuki Sato"];
const goods = ["Deck brush", "Anchor chain", "Brass cleat", "Rain jacket", "Tide clock", "Mooring rope", "Cabin lamp", "Flare kit", "Bilge pump", "Chart case", "Oar lock"];
$("#rows").innerHTML = Array.from({length: 50}, (_, n) => {
  const state = ["Paid", "Shipped", "Pending", "Paid", "Shipped"][n * n % 13 % 5];
  const cells = [`#${4810 + n}`, people[n * 3 % 7], goods[n * 4 % 11], `$${12 + n * 37 % 180}.${10 + n * 53 % 90}`];
  return `<div class="row">${cells.map(cell => `<span>${cell}</span>`).join("")}<span class="${state}">${state}</span></div>`;
}).join("");

const clicks = {
  new() { fade("modal fades in", $("#modal"), 0, 100); noteResponse("Start a new order?"); },
  cancel() { fade("modal fades out", $("#modal"), 100, 0); noteResponse(); },
  filters() { slide("drawer opens", $("#drawer"), 340, 0, settings.drawer); noteResponse("Filter orders"); },
  close() { slide("drawer closes", $("#drawer"), 0, 340); noteResponse(); },
  refresh() { spin("orders load", $("#spinner"), settings.loadSeconds, () => show($("#status"), "50 orders loaded")); },
  more() { $("#menu").hidden = false; noteResponse("Duplicate order"); },
  archive() { $("#menu").hidden = true; show($("#status"), "18 orders archived"); },
  apply() { after(0.2, () => show($("#total"), settings.fixed ? "Total: $90.00" : "Total: $145.00")); },
  save() { after(0.3, () => show($("#note"), "Draft saved")); },
  place() {
    after(0.2, () => show($("#note"), "Order 4860 placed"));
    if (settings.fixed) return;
    after(0.2, () => show($("#toast"), "Error 502: the receipt could not be sent"));
    after(1.8, () => $("#toast").hidden = true);
  },
  express: noteResponse,
  name: noteResponse,
  coupon: noteResponse,
};
for (const [id, answer] of Object.entries(clicks)) $(`#${id}`).onclick = () => answer();

let scrolled = 0, lastNotch = -Infinity, notched;
function scrollOrders(to) {
  scrolled = to;
  const height = $("#orders").clientHeight;
  $("#rows").style.top = `${-to}px`;
  $("#thumb").style.top = `${Math.round(to / ($("#rows").clientHeight - height) * (height - 110))}px`;
}
$("#orders").addEventListener("wheel", event => {
  event.preventDefault();
  const element = $("#orders"), to = scrolled + event.deltaY, distance = Math.abs(event.deltaY);
  if (distance > 120) {
    return animate({what: "smooth scroll", kind: "move", element, seconds: distance / 500, from: scrolled, to, draw: scrollOrders});
  }
  if (frame - lastNotch > fps / 2) notched = noteDuration("stepwise scroll", "move", element);
  lastNotch = frame;
  scrollOrders(to);
  notched();
}, {passive: false});

$("#wrap").onmousedown = press => {
  const chip = press.target, changed = noteDuration("chip is dragged", "move", chip);
  let last = press;
  onmousemove = move => {
    if (move.x === last.x && move.y === last.y) return;
    last = move;
    chip.style.translate = `${move.x - press.x}px ${move.y - press.y}px`;
    changed();
  };
  onmouseup = () => {
    onmousemove = onmouseup = null;
    chip.style.visibility = "hidden";
    show($("#extras"), "Gift wrap added");
  };
};

for (const control of document.querySelectorAll("[data-tip]")) {
  let visits = 0;
  control.onmouseleave = control.onmousedown = () => { visits++; $("#tooltip").hidden = true; };
  control.onmouseenter = () => {
    const visit = ++visits, [x, y, , height] = boxOf(control);
    after(0.4, () => {
      if (visit !== visits) return;
      Object.assign($("#tooltip"), {textContent: control.dataset.tip, hidden: false});
      Object.assign($("#tooltip").style, {left: `${Math.min(x, innerWidth - 170)}px`, top: `${y + height + 14}px`});
    });
  };
}

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = '14px "DejaVu Sans", sans-serif';
blink($("#caret"), () => {
  const field = $("input[placeholder]:focus");
  if (!field) return false;
  const [x, y] = boxOf(field);
  return Object.assign($("#caret").style, {left: `${x + 10 + Math.round(ruler.measureText(field.value).width)}px`, top: `${y + 8}px`});
});
