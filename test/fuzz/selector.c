/*
 * server.c
 *		The target for selectors, with the little of the server that their parser calls.
 */
#include "postgres.h"

#include "common/runtime.h"
#include "graph/selector.h"
#include "host.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"

volatile sig_atomic_t InterruptPending = true;

void
ProcessInterrupts(void)
{
	runtime_check_interrupts();
}

void
check_stack_depth(void)
{
	runtime_check_stack();
}

List *
lappend(List *list, void *datum)
{
	if (list == NIL)
	{
		list = palloc0(sizeof(List));
		list->elements = palloc(0);
	}
	list->elements = repalloc(list->elements, sizeof(ListCell) * (list->length + 1));
	list->elements[list->length++].ptr_value = datum;
	return list;
}

List *
list_make2_impl(NodeTag t, ListCell datum1, ListCell datum2)
{
	return lappend(lappend(NIL, datum1.ptr_value), datum2.ptr_value);
}

void
fuzz_selector(const char *text)
{
	selector_from_lists(text, text, INDIRECT_EAGER);
}
