// The content that the server wrote, with its references turned into links both ways.
// Nodes and columns both have parents and children, so one graph view draws either.

function isTest(node) {
  return node.type === 'test' || node.type === 'unit_test';
}

function kindOf(node) {
  return (node.type === 'model' ? node.materialized : node.type).replace('_', ' ');
}

function connect(parent, child) {
  if (!parent || !child) return;
  parent.children.push(child);
  child.parents.push(parent);
}

function address(view, item) {
  const parts = item.node ? [item.node.id, item.name] : [item.id];
  return `#/${view}/${parts.map(encodeURIComponent).join('/')}`;
}

function nodeLink(node) {
  return html('a', { href: address('node', node), class: `node-link ${node.type}` }, node.name);
}

function prepareNode(node) {
  const columns = (node.columns ?? []).map((column) => [
    column.name, { ...column, parents: [], children: [] },
  ]);
  return {
    ...node,
    parentIds: node.parents ?? [],
    parents: [],
    children: [],
    tests: [],
    columns: new Map(columns),
    results: node.results ?? [],
    last: node.results?.[0],
  };
}

function readProject() {
  const project = JSON.parse(document.getElementById('content').textContent);
  const nodes = project.nodes.map(prepareNode).sort((a, b) => (a.name < b.name ? -1 : 1));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const column = (id, name) => byId.get(id)?.columns.get(name);

  for (const node of nodes) {
    const parents = node.parentIds.map((id) => byId.get(id)).filter(Boolean);
    node.columns.forEach((own) => (own.node = node));
    if (!isTest(node)) {
      parents.forEach((parent) => connect(parent, node));
      continue;
    }
    node.parents = parents;
    for (const parent of parents) {
      if (!node.attached_node || parent.id === node.attached_node) parent.tests.push(node);
    }
  }
  for (const [id, name, upstreamId, upstreamName] of project.lineage) {
    connect(column(upstreamId, upstreamName), column(id, name));
  }
  const drawn = nodes.filter((node) => !isTest(node) && !['macro', 'operation'].includes(node.type));
  return { ...project, nodes, byId, drawn };
}

// The item, and its ancestors and descendants up to that many steps away.
function relatives(item, steps = Infinity) {
  const found = new Set([item]);
  for (const direction of ['parents', 'children']) {
    let frontier = [item];
    for (let step = 0; step < steps && frontier.length > 0; step++) {
      frontier = frontier.flatMap((each) => each[direction])
        .filter((next) => !found.has(next) && found.add(next));
    }
  }
  return [...found];
}
