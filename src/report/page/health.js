// How the runs have gone: failures, the last run's timeline, freshness, and charts.

const CHART_BARS = 30;
const TIMELINE_BARS = 50;

// The entries are runs or results, newest first.
function barChart(title, entries, field, format) {
  const shown = entries.filter((entry) => entry[field] != null).reverse();
  if (shown.length === 0) return null;
  const most = Math.max(...shown.map((entry) => entry[field]));
  const bars = shown.map((entry) => {
    const label = `Run ${entry.run ?? entry.id}, ${entry.status}: ${format(entry[field])}`;
    return html('i', {
      class: tone(entry.status),
      style: `height: ${(100 * entry[field]) / (most || 1)}%; width: ${100 / CHART_BARS}%`,
      title: label,
      role: 'img',
      'aria-label': label,
    });
  });
  const range = `last ${format(shown.at(-1)[field])}, most ${format(most)}`;
  return html('figure', null,
    html('figcaption', null, html('b', null, title), range), html('div', { class: 'bars' }, bars));
}

function charts(entries) {
  return html('div', { class: 'charts' },
    barChart('Time', entries, 'seconds', duration), barChart('Rows written', entries, 'rows', count));
}

function resultsOf(project, run) {
  return project.nodes.flatMap((node) =>
    node.results.filter((result) => result.run === run.id).map((result) => ({ ...result, node })));
}

// A model's time includes that of the tests that gate it, so they get no bar of their own.
function timeline(run, results) {
  const built = results.filter((result) => !isTest(result.node));
  const all = built.length > 0 ? built : results;
  const shown = all.sort((a, b) => b.seconds - a.seconds).slice(0, TIMELINE_BARS)
    .sort((a, b) => a.at - b.at);
  const heading = shown.length < all.length ? `Slowest ${shown.length} of ${count(all.length)}` : 'Node';
  const length = shown.reduce((most, result) => Math.max(most, result.at + result.seconds - run.at),
    run.seconds ?? 0);
  const percent = (seconds) => `${(100 * seconds) / length}%`;
  const bar = (result) => html('div', { class: 'track' }, html('i', {
    class: tone(result.status),
    style: `left: ${percent(result.at - run.at)}; width: ${percent(result.seconds)}`,
  }));
  return html('div', { class: 'timeline' },
    table([heading, `0 to ${duration(length)}`, 'Time', 'Rows', 'Status'], shown, (result) => [
      nodeLink(result.node), bar(result), duration(result.seconds), count(result.rows),
      statusBadge(result.status),
    ]));
}

function outcomeText({ failures, message }) {
  return message ?? (failures > 0 ? `${count(failures)} failing rows` : '');
}

function healthView(project) {
  const [run] = project.runs;
  if (!run) return [html('h1', null, 'Health'), html('p', null, 'Nothing has run yet.')];
  const results = resultsOf(project, run);
  const tally = (wanted) => count(results.filter(({ status }) => tone(status) === wanted).length);
  const troubled = ['bad', 'warn'].flatMap((wanted) =>
    project.nodes.filter((node) => tone(node.last?.status) === wanted));
  const sources = project.nodes.filter((node) => node.type === 'source' && node.last);

  return [
    html('h1', null, 'Health'),
    html('p', { class: 'facts' }, statusBadge(run.status), `Run ${run.id}`,
      html('code', null, run.command), moment(run.at), run.git_commit?.slice(0, 10)),
    html('div', { class: 'tiles' }, tile('passed', tally('good')), tile('warned', tally('warn')),
      tile('failed', tally('bad')), tile('skipped', tally('idle')),
      tile('in all', duration(run.seconds))),
    troubled.length > 0 && section('Failures and warnings',
      table(['Node', 'Status', 'When', 'Why'], troubled, (node) => [
        nodeLink(node), statusBadge(node.last.status), moment(node.last.at),
        html('span', { class: 'plain' }, outcomeText(node.last)),
      ], 20)),
    section('Recent runs', charts(project.runs)),
    sources.length > 0 && section('Freshness',
      table(['Source', 'Status', 'Age when checked', 'Checked'], sources, (node) => [
        nodeLink(node), statusBadge(node.last.status), duration(node.last.age), moment(node.last.at),
      ], 20)),
    results.length > 0 && section('Timeline of the last run', timeline(run, results)),
  ];
}
