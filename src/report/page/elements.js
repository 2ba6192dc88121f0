// Small builders of elements.  Users' text becomes text nodes; only markdown() parses HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function section(title, ...children) {
  return html('section', null, html('h2', null, title), children);
}

// Long tables grow on request, so that a large project opens at once.
function table(headings, items, toCells, limit = 100) {
  const rows = (some) =>
    some.map((item) => html('tr', null, toCells(item).map((cell) => html('td', null, cell))));
  const body = html('tbody', null, rows(items.slice(0, limit)));
  const showAll = (event) => {
    fill(body, null, rows(items.slice(limit)));
    event.target.remove();
  };
  const head = html('thead', null, html('tr', null, headings.map((text) => html('th', null, text))));
  return [
    html('table', null, head, body),
    items.length > limit && html('button', { onclick: showAll }, `Show all ${count(items.length)}`),
  ];
}

function isWebAddress(address) {
  return /^(https?:\/\/|mailto:)/i.test(address);
}

function webLink(address, ...children) {
  if (!isWebAddress(address)) return html('span', null, children);
  return html('a', { href: address, target: '_blank', rel: 'noopener noreferrer' }, children);
}

// The server has escaped any HTML in the text, but a link or an image may still point anywhere.
function markdown(entry) {
  if (!entry.html) return entry.description && html('p', { class: 'plain' }, entry.description);
  const template = html('template');
  template.innerHTML = entry.html;
  for (const image of template.content.querySelectorAll('img')) {
    image.replaceWith(webLink(image.getAttribute('src'), image.alt || 'image'));
  }
  for (const link of template.content.querySelectorAll('a')) {
    const address = link.getAttribute('href');
    const dbtLink = /^#!\/\w+\/(.+)/.exec(address);
    const children = [...link.childNodes];
    link.replaceWith(
      dbtLink ? html('a', { href: `#/node/${dbtLink[1]}` }, children) : webLink(address, children));
  }
  return html('div', { class: 'markdown' }, template.content);
}

const sqlTokens = new RegExp([
  /(?<comment>--.*|\/\*[^]*?(?:\*\/|$)|\{#[^]*?(?:#\}|$))/.source,
  /(?<jinja>\{[{%][^]*?(?:[%}]\}|$))/.source,
  /(?<string>'[^'\n]*')/.source,
  `(?<keyword>\\b(?:${`select from where join left right full inner cross lateral on using group
    order partition by having limit union except intersect all distinct with as case when then else
    end and or not in is null exists over filter between`.split(/\s+/).join('|')})\\b)`,
].join('|'), 'gi');

function sqlListing(text) {
  const parts = [];
  let shown = 0;
  for (const token of text.matchAll(sqlTokens)) {
    const kind = Object.keys(token.groups).find((name) => token.groups[name]);
    parts.push(text.slice(shown, token.index), html('span', { class: kind }, token[0]));
    shown = token.index + token[0].length;
  }
  return html('pre', { tabindex: 0 }, html('code', null, parts, text.slice(shown)));
}

function count(number) {
  return number?.toLocaleString();
}

function duration(seconds) {
  if (seconds == null) return '';
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's']]
    .find(([size]) => Math.abs(seconds) >= size) ?? [0.001, 'ms'];
  return `${(seconds / size).toFixed(unit === 'ms' ? 0 : 1)} ${unit}`;
}

function moment(seconds) {
  return new Date(seconds * 1000).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
}

function tone(status) {
  if (['success', 'pass', 'reused', 'no-op'].includes(status)) return 'good';
  if (status === 'warn') return 'warn';
  return [undefined, 'skipped', 'running'].includes(status) ? 'idle' : 'bad';
}

function statusBadge(status) {
  return html('span', { class: `status ${tone(status)}` }, status ?? 'not run');
}

function tile(label, value) {
  return html('div', { class: 'tile' }, html('b', null, value), html('span', null, label));
}
