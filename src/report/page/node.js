// The page of one node, and the overview of them all.

function describeOwner(owner) {
  return owner && [owner.name, owner.email].flat().filter(Boolean).join(', ');
}

function factsOf(node) {
  const facts = [
    ['Relation', node.relation && html('code', null, node.relation)],
    ['File', html('code', null, node.path)],
    ['Group', node.group],
    ['Access', node.access !== 'protected' && node.access],
    ['Tags', node.tags?.join(', ')],
    ['Owner', describeOwner(node.owner)],
    ['Link', node.url && webLink(node.url, node.url)],
    ['Tests', isTest(node) && node.parents.length > 0 && node.parents.map(nodeLink)],
    ['Last run', node.last && `${moment(node.last.at)}, in ${duration(node.last.seconds)}`],
    ['Rows written', count(node.last?.rows)],
    ...Object.entries(node.meta ?? {}).map(([key, value]) =>
      [key, typeof value === 'string' ? value : JSON.stringify(value)]),
  ];
  return html('dl', null, facts.filter(([, value]) => value)
    .map(([name, value]) => html('div', null, html('dt', null, name), html('dd', null, value))));
}

function testChip(test) {
  const status = test.last?.status;
  return html('a', { href: address('node', test), class: `status ${tone(status)}`, title: status },
    test.test ?? test.name);
}

function columnTable(node, chosen) {
  return table(['Column', 'Type', 'Description', 'Tests', ''], [...node.columns.values()],
    (column) => [
      html(column === chosen ? 'mark' : 'b', null, column.name),
      html('code', null, column.type),
      markdown(column),
      node.tests.filter((test) => test.column_name?.toLowerCase() === column.name.toLowerCase())
        .map(testChip),
      column.parents.length + column.children.length > 0 &&
        html('a', { href: address('lineage', column) }, 'Trace'),
    ], Infinity);
}

function codeTabs(node) {
  const listings = [['Source', node.sql], ['Compiled', node.compiled_sql]].filter(([, sql]) => sql);
  const panel = html('div');
  const buttons = listings.map(([name, sql]) => html('button', {
    onclick(event) {
      buttons.forEach((button) => button.setAttribute('aria-pressed', button === event.target));
      panel.replaceChildren(sqlListing(sql.trim()));
    },
  }, name));
  buttons[0].click();
  return [html('div', { class: 'tabs' }, buttons), panel];
}

function nodeView(project, node, column) {
  const neighbours = isTest(node) ? [] : relatives(node, 1);
  const isTroubled = ['bad', 'warn'].includes(tone(node.last?.status));

  return [
    html('h1', null, node.name, html('span', { class: `kind ${node.type}` }, kindOf(node)),
      node.last && statusBadge(node.last.status)),
    isTroubled && html('pre', { class: `notice ${tone(node.last.status)}` }, outcomeText(node.last)),
    markdown(node),
    factsOf(node),
    neighbours.length > 1 && section(
      ['Lineage', html('a', { href: address('lineage', node) }, 'Open the whole lineage')],
      graph(neighbours, node, (item) => address('node', item), { inline: true })),
    node.columns.size > 0 && section('Columns', columnTable(node, column)),
    node.tests.length > 0 && section('Tests', table(['Test', 'Status', ''], node.tests, (test) => [
      nodeLink(test), statusBadge(test.last?.status), test.last && outcomeText(test.last),
    ])),
    node.sql && section('SQL', codeTabs(node)),
    node.results.length > 1 && section('Recent runs', charts(node.results)),
  ];
}

function overview(project) {
  const totals = new Map();
  for (const { type } of project.nodes) totals.set(type, (totals.get(type) ?? 0) + 1);
  const plural = (type) => type.replace('_', ' ').replace(/is$/, 'e').replace(/y$/, 'ie') + 's';
  const tiles = [...totals].sort((a, b) => b[1] - a[1])
    .map(([type, total]) => tile(total > 1 ? plural(type) : type.replace('_', ' '), count(total)));
  const [run] = project.runs;
  const outputs = project.drawn.filter((node) =>
    node.type !== 'source' && node.children.every((child) => child.type === 'exposure'));

  return [
    html('h1', null, project.name),
    run && html('p', { class: 'facts' }, statusBadge(run.status),
      html('a', { href: '#/health' }, `Run ${run.id}`), moment(run.at)),
    markdown(project),
    html('div', { class: 'tiles' }, tiles),
    outputs.length > 0 && section('End products',
      table(['Node', 'Description', 'Status'], outputs,
        (node) => [nodeLink(node), markdown(node), statusBadge(node.last?.status)], 30)),
  ];
}
