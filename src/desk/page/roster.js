// Which students this marker marks, in what order, and what they are called while names are hidden.

import { folded } from './find.js';
import { allRows, desk, preferences } from './store.js';

/** A hash, so that a student's number tells nothing about their id. */
function scrambled(id) {
  let hash = 7;
  for (const character of id) hash = Math.imul(hash ^ (hash >>> 15) ^ character.codePointAt(0), 2654435761);
  return hash >>> 0;
}

let cachedRanks = {};

/** Two maps from id to rank: `byId`, which shares the class out among markers, and `blind`. */
function ranks() {
  if (cachedRanks.grading !== desk.grading) {
    const ranked = ids => new Map(ids.map((id, rank) => [id, rank]));
    const handedIn = allRows().filter(row => row.status !== 'missing').map(row => row.id);
    cachedRanks = {
      grading: desk.grading,
      byId: ranked(handedIn.sort()),
      blind: ranked([...desk.rows.keys()].sort((a, b) => scrambled(a) - scrambled(b))),
    };
  }
  return cachedRanks;
}

export function nameOf(row) {
  return preferences.blind ? `Student ${ranks().blind.get(row.id) + 1}` : row.name || row.id;
}

/** The id to show beside the name, or null if it would add nothing or give the student away. */
export const idBesideName = row => !preferences.blind && row.id !== row.name ? row.id : null;

/** This marker's share of the class, in order. */
export function ownStudents() {
  const [share, shareCount] = preferences.share.split('/').map(Number);
  const { byId, blind } = ranks();
  const own = allRows().filter(row => shareCount === 1 || byId.get(row.id) % shareCount === share - 1);
  return preferences.blind ? own.sort((a, b) => blind.get(a.id) - blind.get(b.id)) : own;
}

/** Says which other markers have the student open. It is null if none has. */
export function presenceNote(row) {
  const markers = desk.others.filter(([student]) => student === row.id).map(([, marker]) => marker);
  if (!markers.length) return null;
  return `${markers.join(' and ')} ${markers.length === 1 ? 'has' : 'have'} this student open`;
}

/** A name with each of its words first, as people differ on where the family name stands. */
function rotations(name) {
  const words = name.split(/[\s,]+/);
  return words.map((_, first) => [...words.slice(first), ...words.slice(0, first)].join(' '));
}

/** Fits the name with or without its accents, however its words are joined. A diff draws a space as `·`. */
function namePattern(name) {
  const escaped = text => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const letterPattern = letter => {
    const plain = `${escaped(folded(letter) || letter)}\\p{M}*`;
    // Two ways to match each plain letter would make a near miss take exponential time.
    return folded(letter) === letter.toLowerCase() ? plain : `(?:${escaped(letter)}|${plain})`;
  };
  const words = name.normalize().split(/\s+/);
  return words.map(word => [...word].map(letterPattern).join('')).join('[\\s_,.·-]*');
}

/** Gives a function that takes the student's names and number out of a text, while names are hidden. */
export function masker(row) {
  // A short name would also fit pieces of code.
  const isLongEnough = name => name.length >= (/^[ -~]*$/.test(name) ? 4 : 2);
  // The LMS may not know the number that a course has its students name their upload by.
  const numbers = row.upload_names.flatMap(name => name.match(/\d{5,}/g) ?? []);
  const known = [...rotations(row.name), row.id, ...row.aliases, ...numbers].sort((a, b) => b.length - a.length);
  const pattern = known.filter(isLongEnough).map(namePattern).join('|');
  const names = new RegExp(pattern, 'giu');
  return text => preferences.blind && pattern ? text.replace(names, '▒▒▒') : text;
}
