// The tree of folders, and the search.

const MATCHES_SHOWN = 50;

function folderElement(name, folder, isOpen) {
  const contents = html('div');
  const details = html('details', { open: isOpen && '' }, html('summary', null, name), contents);
  const show = () => contents.hasChildNodes() || fill(contents, null, folderContents(folder, isOpen));
  if (isOpen) show();
  else details.addEventListener('toggle', show);
  return details;
}

function folderContents(folder, isOpen) {
  const folders = [...folder.folders].sort(([a], [b]) => a.localeCompare(b));
  return [
    folders.map(([name, inner]) =>
      folderElement(name, inner, isOpen && !['macros', 'dbt_packages'].includes(name) &&
        inner.nodes.length <= 20)),
    folder.nodes.map(nodeLink),
  ];
}

function folderTree(project) {
  const newFolder = () => ({ folders: new Map(), nodes: [] });
  const root = newFolder();
  for (const node of project.nodes.filter((each) => !isTest(each) || each.parents.length === 0)) {
    let folder = root;
    for (const name of node.type === 'source' ? ['sources'] : node.path.split('/').slice(0, -1)) {
      if (!folder.folders.has(name)) folder.folders.set(name, newFolder());
      folder = folder.folders.get(name);
    }
    folder.nodes.push(node);
  }
  return folderContents(root, true);
}

function searchIndex(project) {
  const entry = (item, penalty, ...texts) => ({
    item,
    penalty,
    name: item.name.toLowerCase(),
    text: [item.name, item.description, ...texts].join(' ').toLowerCase(),
  });
  return project.nodes.flatMap((node) => [
    entry(node, isTest(node) ? 2.6 : 0, node.tags, node.relation, node.path),
    ...[...node.columns.values()].map((column) => entry(column, 0.5)),
  ]);
}

// Every word must occur.  Names come before descriptions, nodes before columns, and tests late.
function search(index, query) {
  const words = query.toLowerCase().trim().split(/\s+/);
  const rank = ({ name, penalty }) => penalty + [
    name === words.join('_'), name.startsWith(words[0]), words.every((word) => name.includes(word)),
    true,
  ].indexOf(true);
  return index.filter(({ text }) => words.every((word) => text.includes(word)))
    .map((entry) => ({ item: entry.item, rank: rank(entry) }))
    .sort((a, b) => a.rank - b.rank || a.item.name.length - b.item.name.length)
    .map(({ item }) => item);
}

function matchList(items) {
  const link = (item) => html('a', {
    href: address('node', item), class: `node-link ${(item.node ?? item).type}`,
  }, item.name, html('small', null, item.node ? `column of ${item.node.name}` : item.path));
  const total = items.length === 1 ? '1 match' : `${count(items.length)} matches`;
  return [html('p', null, total), items.slice(0, MATCHES_SHOWN).map(link)];
}

function setUpSidebar(project) {
  const [input, matches, tree] = ['search', 'matches', 'tree'].map((id) => document.getElementById(id));
  let index;
  const update = () => {
    tree.hidden = input.value.trim() !== '';
    index ??= searchIndex(project);
    matches.replaceChildren();
    if (tree.hidden) fill(matches, null, matchList(search(index, input.value)));
  };

  fill(tree, null, folderTree(project));
  input.addEventListener('input', update);
  input.parentElement.addEventListener('keydown', (event) => {
    const stops = [input, ...matches.querySelectorAll('a')];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === 'Enter' && event.target === input) stops[1]?.click();
    if (!step || !tree.hidden) return;
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  });
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === input) return;
    event.preventDefault();
    input.select();
  });
}
