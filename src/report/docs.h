/*
 * docs.h
 *		A project shown to people: as one HTML page, or its graph for Mermaid or Graphviz.
 */
#ifndef XFORM_DOCS_H
#define XFORM_DOCS_H

#include "execute/execute.h"

/* Each shows the task's selected nodes.  The page needs a transaction, and changes nothing. */
extern char *docs_page(const NodeTask *task);
extern char *docs_mermaid(const NodeTask *task);
extern char *docs_dot(const NodeTask *task);

/* All that the page shows, as the JSON that page/project.js reads. */
extern char *docs_content(const NodeTask *task);

#endif
