"""The brain cache. Development depends only on an organism's kept rules, so all that have the same rules share it.

Take two genotypes that differ only in a bit that no rule uses, and that each keep one rule, `01 -> 01, 100, 000000`:

1. The first organism takes its first turn. `cache.find_entry` decodes its rules, finds no such text in the hash table,
   and adds an entry.
2. `growth.next_stage` makes one pass over the axiom. The output `01` gains a sister `100`, and `wiring` lists the two
   outputs, which drive `reproduce` and `fight`. This is the entry's first stage.
3. On its second turn the rule applies again, and the new stage is linked to the first:

       hash table -> entry -> stage of 4 neurons -> stage of 5 neurons -> ...

4. The second organism finds the same entry, and follows the same links without developing anything.

An organism holds only the addresses of its entry and its stage, and its own neurons' levels. Nothing is removed from
the cache. When it is full, it is emptied and the brains of the living are grown again, which changes no result.
"""
