// Chooses the view from the address: #/VIEW/UNIQUE_ID/COLUMN.  The files of this folder are joined
// in the order of their names, and this one must come last.

function missingView() {
  return [html('h1', null, 'Not here'), html('p', null, 'This page has no such node.')];
}

function showView(project) {
  const [, name, id, columnName] = location.hash.split('/').map(decodeURIComponent);
  const node = project.byId.get(id);
  const views = new Map([['health', healthView], ['lineage', lineageView], ['node', nodeView]]);
  const view = !node && (id || name === 'node') ? missingView : views.get(name) ?? overview;
  const main = document.querySelector('main');
  const focusedId = main.contains(document.activeElement) && document.activeElement.id;

  main.replaceChildren();
  fill(main, null, [view(project, node, node?.columns.get(columnName))]);
  main.scrollTop = 0;
  main.querySelector('mark')?.scrollIntoView({ block: 'center' });
  ((focusedId && document.getElementById(focusedId)) || main).focus({ preventScroll: true });

  document.title = [node?.name, project.name].filter(Boolean).join(' · ');
  for (const link of document.querySelectorAll('nav a')) {
    const isCurrent = link.hash === `#/${name ?? ''}` || (node && link.hash === address('node', node));
    link.ariaCurrent = isCurrent ? 'page' : null;
  }
}

function setUpTheme() {
  const root = document.documentElement;
  root.classList.toggle('dark', matchMedia('(prefers-color-scheme: dark)').matches);
  document.getElementById('theme').addEventListener('click', () => root.classList.toggle('dark'));
}

function start() {
  const project = readProject();
  document.getElementById('project').append(project.name);
  document.getElementById('stamp').append(`target ${project.target}, ${moment(project.at)}`);
  document.getElementById('skip').addEventListener('click', () => document.querySelector('main').focus());
  addEventListener('hashchange', () => showView(project));
  setUpTheme();
  setUpSidebar(project);
  showView(project);
}

start();
