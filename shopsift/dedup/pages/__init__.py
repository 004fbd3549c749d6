"""Detection of duplicate and near-duplicate pages within one shop.

`detector.DuplicateDetector` is the way in. It takes each page as `features.PageFeatures`, and finds
the earlier page that it repeats by one of the `signatures`. The default signature, `auto`, runs the
steps in `cascade`: exact content, then `soft_404`, then near-duplicate candidates from
`near_index`, which `verify` confirms while allowing for the shop's `template`.
"""
