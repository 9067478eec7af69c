// What a student's marks come to, with the records that are not yet saved.
// These sums only answer a key at once. Grades come from the server, whose rules are in rubric.rs.

import { allRows, desk, findEntry, hasPending, latestRow, preferences, records, rubric } from './store.js';

const SAME_MARK_WITHIN = 0.005;

/**
 * A student's mark in one manual part. `partMark` is one of the row's `part_marks`.
 *
 * - `versions` are its records, and `selection` is what the latest of them gives.
 * - `typed` is the mark in marks.csv, and `sheetDiffers` says that `score` is another.
 * - `sum(selection)` gives the points of any selection, which may be below 0.
 * - `isUntouched` says that nobody has begun to mark it. Its `score` is then only what “Done” would give.
 * - `removed` are the keys of given items that the rubric no longer has.
 */
export function partOf(row, partMark, entries = rubric()) {
  const { name, max_score: maximum, typed } = partMark;
  const versions = records(row, 'part').filter(record => record.says.part.part === name);
  const selections = versions.map(record => record.says.part);
  const pointsOf = key => findEntry(entries, key)?.versions[0].points ?? 0;
  const latest = { items: [], adjust: 0, part: name, ...selections.at(-1), done: selections.some(each => each.done) };
  const deducted = latest.items.reduce((total, key) => total + Math.max(0, -pointsOf(key)), 0);
  const selection = latest.typed_out_of == null ? latest : { ...latest, adjust: Math.min(latest.adjust, deducted) };

  const sum = ({ items, adjust }) => items.reduce((total, key) => total + pointsOf(key), maximum + adjust);
  const score = versions.length ? Math.max(0, sum(selection)) : typed ?? maximum;
  const sheetDiffers = typed != null && Math.abs(typed - score) >= SAME_MARK_WITHIN;
  const removed = selection.items.filter(key => !findEntry(entries, key));

  const part = { name, maximum, typed, versions, selection, sum, score, sheetDiffers, removed };
  part.isUntouched = !versions.length && typed == null;
  part.conflict = conflictIn(part, selections, entries);
  part.isDone = !part.conflict && (selection.done || (typed != null && !sheetDiffers));
  return part;
}

/** Why the mark does not count until a marker has looked, or null. */
function conflictIn({ selection, maximum, typed, sheetDiffers, removed }, selections, entries) {
  const content = ({ items, adjust }) => JSON.stringify([items.toSorted(), adjust]);
  if (selections.some(other => content(other) !== content(selections[0]))) return 'markers';
  if (selection.items.some(key => findEntry(entries, key)?.versions.length > 1)) return 'item';
  if (removed.length) return 'removed';
  if (selections.some(each => each.typed_out_of != null && each.typed_out_of !== maximum)) return 'maximum';
  if (sheetDiffers && selections.every(each => each.overrules !== typed)) return 'sheet';
  return null;
}

/** The parts that this marker marks: the one that they have chosen, or else all. */
export function partsOf(row, entries) {
  if (row.status === 'missing') return [];
  const chosen = row.part_marks.filter(partMark => partMark.name === preferences.part);
  return (chosen.length ? chosen : row.part_marks).map(partMark => partOf(row, partMark, entries));
}

/** The part of that name, as it is now. */
export const latestPart = (row, name) => partsOf(latestRow(row)).find(part => part.name === name);

/** The records that settle a review of the student's present work. */
export const settlements = row => records(row, 'review').filter(record => record.work === row.work);

function settlesAllCauses(row, { score, cause, also = [] }) {
  return score != null || row.causes.every(open => open === cause || also.includes(open));
}

export function isInReview(row) {
  const willEndIt = record => desk.pending.includes(record) && settlesAllCauses(row, record.says.review);
  return row.status === 'review' && !settlements(row).some(willEndIt);
}

export const canAccept = row => isInReview(row) && row.cause !== 'grader' && (row.proposal || row.cause === 'new-work');
export const canScore = row => isInReview(row) && row.cause !== 'new-work';

/** How far a student is marked. `tone` is the colour of the badge, if there is one. */
export const STATES = {
  open: { label: 'To mark', tone: null },
  done: { label: 'Marked', tone: 'good' },
  review: { label: 'To review', tone: 'warn' },
  conflict: { label: 'Marks differ', tone: 'warn' },
  missing: { label: 'Nothing handed in', tone: null },
};

export const badgeClass = state => state.tone ? `badge ${state.tone}` : 'tag';

export function stateOf(row, entries) {
  if (row.status === 'missing') return STATES.missing;
  const parts = partsOf(row, entries);
  if (parts.some(part => part.conflict)) return STATES.conflict;
  if (isInReview(row)) return STATES.review;
  return parts.every(part => part.isDone) ? STATES.done : STATES.open;
}

export const needsMarking = (row, entries) => ![STATES.done, STATES.missing].includes(stateOf(row, entries));

/** The other students whose programs give the same wrong outputs. */
export function alike(row) {
  if (row.alike == null) return [];
  return allRows().filter(other => other.id !== row.id && other.alike === row.alike);
}

/** Those who are alike, and in whose part of that name nobody has begun to mark. */
export function unmarkedAlike(row, name) {
  return alike(row).filter(other => latestPart(other, name)?.isUntouched);
}

export function generalComments(row) {
  return records(row, 'comment').map(record => record.says.comment).filter(comment => comment.file == null);
}

/** The grade, or what it comes to so far, as `{label, value}`. The value is null until marking has begun. */
export function total(row) {
  if (row.grade != null && !hasPending(row)) return { label: 'Grade', value: row.grade };
  const parts = row.part_marks.map(partMark => partOf(row, partMark));
  if (parts.every(part => part.isUntouched) && (parts.length || row.score == null)) {
    return { label: 'Not marked yet', value: null };
  }
  const counts = part => !part.conflict && !part.isUntouched;
  const manual = parts.filter(counts).reduce((sum, part) => sum + part.score, 0);
  const leftOut = parts.filter(part => !counts(part)).map(part => part.name);
  if (row.score == null) leftOut.unshift('the automatic part');
  return {
    label: leftOut.length ? `So far, without ${leftOut.join(' and ')}` : 'So far',
    value: Math.max(0, (row.score ?? 0) + manual - (row.penalty ?? 0)),
  };
}
