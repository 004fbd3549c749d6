"""Privacy-preserving record linkage (PPRL): matching two lists without showing their text.

`encoding` turns a record into a Bloom filter, and `encoded_table` does so for a whole table.
`pseudonyms` hides its ids. `p4join` finds the pairs of filters that reach a `threshold`, with its
inner loop in `p4join_kernel` and `bit_slices`. `links` scores and orders those pairs.
"""
