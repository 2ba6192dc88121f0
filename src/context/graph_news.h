/*
 * graph_news.h
 *		Telling the other processes of a run what templates have added to "graph".
 */
#ifndef XFORM_GRAPH_NEWS_H
#define XFORM_GRAPH_NEWS_H

#include "manifest/manifest.h"

/* What has changed here since the last call, as a value that can be packed; none if nothing. */
extern Value graph_news_take(const Manifest *manifest);

/* Applies a list of other processes' news, in order.  This one's own must have been taken. */
extern void graph_news_apply(const Manifest *manifest, Value news);

#endif
