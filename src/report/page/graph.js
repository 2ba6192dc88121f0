// The lineage graph, of nodes or of columns, and the camera that pans and zooms it.

const LABEL_LENGTH = 24;
const LEGIBLE_ZOOM = 0.3;
const PAN_STEP = 80;

function edgePath(stops) {
  return stops.slice(1).map((to, i) => {
    const from = stops[i];
    const start = from.x + BOX.width;
    const middle = (start + to.x) / 2;
    const across = to.item ? '' : `h${BOX.width}`;
    return `M${start},${from.y}C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}${across}`;
  }).join('');
}

function shorten(text) {
  return text.length > LABEL_LENGTH ? `${text.slice(0, LABEL_LENGTH - 1)}…` : text;
}

function drawBox({ item, x, y }, href, isFocus, onHover) {
  const node = item.node ?? item;
  const caption = item.node ? node.name : kindOf(node);
  const attributes = {
    href,
    class: `box ${node.type}${isFocus ? ' focus' : ''}`,
    onpointerenter: onHover,
    onfocusin: onHover,
  };
  return svg('a', attributes, svg('g', { transform: `translate(${x},${y - BOX.height / 2})` },
    svg('title', null, [item.name, caption, node.last?.status].filter(Boolean).join(', ')),
    svg('rect', { width: BOX.width, height: BOX.height, rx: 7 }),
    svg('text', { x: 9, y: 19 }, shorten(item.name)),
    svg('text', { x: 9, y: 36, class: 'caption' }, shorten(caption)),
    node.last && !item.node &&
      svg('circle', { cx: BOX.width - 12, cy: 31, r: 4, class: tone(node.last.status) })));
}

class Camera {
  constructor(frame, scene, size) {
    Object.assign(this, { frame, scene, size, x: 0, y: 0, zoom: 1 });
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.scene.setAttribute('transform', `translate(${this.x},${this.y}) scale(${this.zoom})`);
    this.scene.classList.toggle('distant', this.zoom < LEGIBLE_ZOOM);
  }

  // The point of the frame that is given stays where it is.
  zoomBy(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const change = Math.min(Math.max(this.zoom * factor, 0.002), 2.5) / this.zoom;
    this.zoom *= change;
    this.pan((x - this.x) * (1 - change), (y - this.y) * (1 - change));
  }

  centreOn(x, y) {
    this.pan(this.frame.clientWidth / 2 - x * this.zoom - this.x,
      this.frame.clientHeight / 2 - y * this.zoom - this.y);
  }

  fit() {
    const { width, height } = this.size;
    this.zoom = Math.min((this.frame.clientWidth - 32) / width,
      (this.frame.clientHeight - 32) / height, 1);
    this.centreOn(width / 2, height / 2);
  }

  // Brings a box into view, near enough to read.
  reveal(box) {
    const left = this.x + box.x * this.zoom;
    const middle = this.y + box.y * this.zoom;
    const isInside = left >= 0 && left + BOX.width * this.zoom <= this.frame.clientWidth &&
      middle >= 0 && middle <= this.frame.clientHeight;
    if (isInside && this.zoom >= LEGIBLE_ZOOM) return;
    this.zoom = Math.max(this.zoom, 0.7);
    this.centreOn(box.x + BOX.width / 2, box.y);
  }
}

function steerByPointer(camera, wheelZooms) {
  const { frame } = camera;
  let last = null;
  fill(frame, {
    onpointerdown: (event) => (last = event),
    onpointermove(event) {
      if (!last || event.buttons !== 1) return;
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      // Capturing the pointer keeps a drag that starts on a box from following its link.
      if (!frame.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < 4) return;
      frame.setPointerCapture(event.pointerId);
      camera.pan(dx, dy);
      last = event;
    },
    onpointerup: () => (last = null),
    ondragstart: (event) => event.preventDefault(),
    onwheel(event) {
      if (!wheelZooms && !event.ctrlKey) return;
      const { left, top } = frame.getBoundingClientRect();
      event.preventDefault();
      camera.zoomBy(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
    },
  }, []);
}

function steerByKeys(camera) {
  const actions = {
    'ArrowLeft': () => camera.pan(PAN_STEP, 0),
    'ArrowRight': () => camera.pan(-PAN_STEP, 0),
    'ArrowUp': () => camera.pan(0, PAN_STEP),
    'ArrowDown': () => camera.pan(0, -PAN_STEP),
    '+': () => camera.zoomBy(1.25),
    '=': () => camera.zoomBy(1.25),
    '-': () => camera.zoomBy(0.8),
    '0': () => camera.fit(),
  };
  const onkeydown = (event) => {
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  };
  const buttons = [['+', '+', 'Zoom in'], ['-', '−', 'Zoom out'], ['0', 'Fit', 'Show it all']].map(
    ([key, text, title]) => html('button', { onclick: actions[key], title }, text));
  fill(camera.frame, { onkeydown }, [html('div', { class: 'zoom' }, buttons)]);
}

// A graph inside a page leaves the wheel to scroll that page.
function graph(items, focus, addressOf, { inline = false } = {}) {
  const layout = layOut(items, focus ? 0 : 1.5);
  const lit = svg('path', { class: 'edges lit' });
  const light = (box) => lit.setAttribute('d', layout.edges
    .filter((stops) => stops[0] === box || stops.at(-1) === box).map(edgePath).join(''));
  const scene = svg('g', null,
    svg('g', { class: 'edges' }, layout.edges.map((stops) => svg('path', { d: edgePath(stops) }))),
    lit);
  const frame = html('div', {
    class: inline ? 'graph inline' : 'graph',
    style: inline && `height: ${Math.min(layout.height + 80, 420)}px`,
    tabindex: 0,
    role: 'group',
    'aria-label': 'Lineage. Arrows pan, plus and minus zoom, zero shows it all.',
  }, svg('svg', null, scene));
  const camera = new Camera(frame, scene, layout);
  const focusBox = layout.boxes.find((box) => box.item === focus);

  for (const box of layout.boxes.sort((a, b) => a.x - b.x || a.y - b.y)) {
    scene.append(drawBox(box, addressOf(box.item), box === focusBox, (event) => {
      light(box);
      if (event.type === 'focusin' && event.target.matches(':focus-visible')) camera.reveal(box);
    }));
  }
  light(focusBox);
  steerByPointer(camera, !inline);
  steerByKeys(camera);
  new ResizeObserver(() => {
    if (!frame.isConnected) return;
    camera.fit();
    if (focusBox) camera.reveal(focusBox);
  }).observe(frame);
  return frame;
}

let lineageSteps = Infinity;

function chooser(label, choices, chosen, choose) {
  const options = choices.map(([text, value]) =>
    html('option', { selected: value === chosen && '' }, text));
  const onchange = (event) => choose(choices[event.target.selectedIndex][1]);
  return html('label', null, label, html('select', { id: label, onchange }, options));
}

function lineageView(project, node, column) {
  const focus = column ?? node;
  const items = focus ? relatives(focus, lineageSteps) : project.drawn;
  const addressOf = (item) => address(item === focus ? 'node' : 'lineage', item);
  const tools = !node ? [html('h1', null, 'Lineage'), 'Choose a box to focus on it.'] : [
    html('h1', null, nodeLink(node)),
    chooser('Column', [['all of it', node], ...node.columns], focus,
      (item) => (location.hash = address('lineage', item))),
    chooser('Steps', [['all', Infinity], ['1', 1], ['2', 2], ['3', 3]], lineageSteps, (steps) => {
      lineageSteps = steps;
      showView(project);
    }),
    html('a', { href: '#/lineage' }, 'Whole project'),
  ];
  const size = html('span', { class: 'size' }, `${count(items.length)} ${column ? 'columns' : 'nodes'}`);
  return html('div', { class: 'lineage' },
    html('div', { class: 'tools' }, tools, size), items.length > 0 && graph(items, focus, addressOf));
}
