/* gcc's `sort` takes an `operator<` that is not `const`, though its `set` does not. */
template <class T> auto operator<(const T &a, const T &b) -> decltype(((T &)a).operator<((T &)b)) {
    return ((T &)a).operator<((T &)b);
}
