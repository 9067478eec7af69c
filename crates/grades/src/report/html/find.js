// Unicode does not take these letters apart into a plain one and an accent.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ŧ: "t", ŋ: "n", ə: "e", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ", "’": "'" };

export function folded(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return bare.replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);
}

/** Gives a function that tells whether a text holds all the typed words, whatever their case and accents. */
export function finder(typed) {
  const words = folded(typed).split(/\s+/);
  return (text) => {
    const plain = folded(text);
    return words.every((word) => plain.includes(word));
  };
}
