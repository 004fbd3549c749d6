"""Privacy-preserving record linkage (PPRL): matching two lists without showing their text.

`encoding` turns a record into a Bloom filter, and `encoded_table` does so for a whole table.
`p4join` finds the similar pairs of filters, with its inner loop in `p4join_kernel`. `links` scores
and orders those pairs.
"""
