//! Facts about the standard library.

const CONTAINERS: &str = "array vector deque list forward_list set multiset map multimap \
    unordered_set unordered_multiset unordered_map unordered_multimap stack queue priority_queue \
    flat_set flat_multiset flat_map flat_multimap inplace_vector hive";

const C_HEADERS: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math \
    setjmp signal stdalign stdarg stdbool stddef stdint stdio stdlib string tgmath time uchar \
    wchar wctype";

pub(super) fn is_container(name: &str) -> bool {
    CONTAINERS.split(' ').any(|container| container == name)
}

/// Whether including `included` brings in `header`.
pub(super) fn provides(included: &str, header: &str) -> bool {
    let is_standard = !header.contains(['.', '/']) || c_stem(header).is_some();
    included == header
        || c_stem(included).is_some_and(|stem| Some(stem) == c_stem(header))
        || is_standard && matches!(included, "bits/stdc++.h" | "bits/extc++.h")
}

/// `math`, for both `math.h` and `cmath`.
fn c_stem(header: &str) -> Option<&str> {
    let stem = header.strip_suffix(".h").or(header.strip_prefix('c'))?;
    C_HEADERS.split(' ').find(|known| *known == stem)
}
