/*
 * fused_repeats.h
 *		Finding whether any of many 64-bit hashes occurs twice, in bounded memory.
 */
#ifndef XFORM_FUSED_REPEATS_H
#define XFORM_FUSED_REPEATS_H

typedef struct Repeats Repeats;

/* Past that many bytes it spills to a temporary file. */
extern Repeats *repeats_create(Size memory_limit);
extern void repeats_add(Repeats *repeats, uint64 hash);

/* Also true if there are too many to tell within the limit.  It can be asked only once. */
extern bool repeats_may_exist(Repeats *repeats);

#endif
