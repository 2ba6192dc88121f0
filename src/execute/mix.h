/*
 * mix.h
 *		A hash of 64 bits to 64, cheap enough for every row, and with no collisions.
 */
#ifndef XFORM_MIX_H
#define XFORM_MIX_H

/* The constants are those of SplitMix64. */
static inline uint64
mix_bits(uint64 bits)
{
	bits = (bits ^ bits >> 30) * UINT64CONST(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64CONST(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

#endif
