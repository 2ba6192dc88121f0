// Places a graph in layers from left to right.  An edge that spans layers passes through a
// waypoint in each, which keeps it clear of the boxes.

const BOX = { width: 196, height: 44, gapX: 46, gapY: 18 };
const WAYPOINT_HEIGHT = 7;
const MAX_WAYPOINTS = 20000;
const SWEEPS = ['before', 'after', 'before', 'after', 'before'];

function assignLayers(boxes) {
  const waiting = new Map(boxes.map((box) => [box, box.parents.length]));
  const order = boxes.filter((box) => box.parents.length === 0);
  for (const box of order) {
    for (const child of box.children) {
      child.layer = Math.max(child.layer, box.layer + 1);
      waiting.set(child, waiting.get(child) - 1);
      if (waiting.get(child) === 0) order.push(child);
    }
  }
  // Moving a box up to its first child shortens more edges than it stretches.
  for (const box of order.reverse()) {
    if (box.children.length === 0 || box.children.length < box.parents.length) continue;
    box.layer = box.children.reduce((least, child) => Math.min(least, child.layer), Infinity) - 1;
  }
}

// Returns each edge as its stops, and adds the waypoints among them to the layers.
function routeEdges(boxes, layers) {
  const edges = boxes.flatMap((box) => box.children.map((child) => [box, child]));
  const wanted = edges.reduce((sum, [from, to]) => sum + to.layer - from.layer - 1, 0);

  return edges.map(([from, to]) => {
    const stops = [from];
    for (let layer = from.layer + 1; layer < to.layer && wanted <= MAX_WAYPOINTS; layer++) {
      stops.push({ layer, height: WAYPOINT_HEIGHT, before: [], after: [] });
      layers[layer].push(stops.at(-1));
    }
    stops.push(to);
    for (let i = 1; i < stops.length; i++) {
      stops[i].before.push(stops[i - 1]);
      stops[i - 1].after.push(stops[i]);
    }
    return stops;
  });
}

// Puts each stop as near its wanted height as their order allows, by merging runs that overlap.
function pack(layer) {
  const runs = [];
  let offset = 0;
  for (const stop of layer.sort((a, b) => a.wanted - b.wanted)) {
    stop.offset = offset + stop.height / 2;
    offset += stop.height;
    let run = { shift: stop.wanted - stop.offset, size: 1 };
    while (runs.length > 0 && runs.at(-1).shift > run.shift) {
      const above = runs.pop();
      const size = above.size + run.size;
      run = { shift: (above.shift * above.size + run.shift * run.size) / size, size };
    }
    runs.push(run);
  }
  const shifts = runs.flatMap((run) => Array(run.size).fill(run.shift));
  layer.forEach((stop, i) => (stop.y = stop.offset + shifts[i]));
}

function sweep(layers, side) {
  for (const layer of side === 'before' ? layers : [...layers].reverse()) {
    for (const stop of layer) {
      const neighbours = stop[side];
      const total = neighbours.reduce((sum, neighbour) => sum + neighbour.y, 0);
      stop.wanted = neighbours.length > 0 ? total / neighbours.length : stop.y ?? 0;
    }
    pack(layer);
  }
}

// Each stop gets x, its left edge, and y, its middle.  The layers of a tall graph move apart until
// it is at least that many times as wide as it is high.
function layOut(items, aspect) {
  const boxOf = new Map(items.map((item) => [
    item, { item, layer: 0, height: BOX.height + BOX.gapY, before: [], after: [] },
  ]));
  const boxes = [...boxOf.values()];
  for (const box of boxes) {
    for (const side of ['parents', 'children']) {
      box[side] = box.item[side].map((item) => boxOf.get(item)).filter(Boolean);
    }
  }
  assignLayers(boxes);

  const depth = boxes.reduce((most, box) => Math.max(most, box.layer + 1), 0);
  const layers = Array.from({ length: depth }, () => []);
  boxes.forEach((box) => layers[box.layer].push(box));
  const edges = routeEdges(boxes, layers);
  SWEEPS.forEach((side) => sweep(layers, side));

  const stops = layers.flat();
  const top = stops.reduce((least, stop) => Math.min(least, stop.y - stop.height / 2), Infinity);
  const height = stops.reduce((most, stop) => Math.max(most, stop.y + stop.height / 2 - top), 0);
  const pitch = Math.round(Math.max(BOX.width + BOX.gapX, (height * aspect) / depth));
  for (const stop of stops) {
    stop.x = stop.layer * pitch;
    stop.y = Math.round(stop.y - top);
  }
  return { boxes, edges, width: (depth - 1) * pitch + BOX.width, height };
}
