// What a marker can do to a student's marks, to the rubric and to a review.

import { plural, toast } from './dom.js';
import { generalComments, latestPart, partsOf, settlements, unmarkedAlike } from './parts.js';
import { itemOf, latestRow } from './store.js';
import { perform } from './undo.js';

/** The change that gives a part's selection these fields. A selection with nothing in it is deleted. */
export function partChange(row, part, fields) {
  const selection = { ...part.selection, ...fields };
  const isBlank = !selection.items.length && !selection.adjust && !selection.done;
  return { row, says: isBlank ? null : { part: selection }, old: part.versions };
}

/** The fields that give a part this very score. */
export function typedScore(part, score) {
  const fromItems = part.sum({ ...part.selection, adjust: 0 });
  return { adjust: Math.round((score - fromItems) * 1e6) / 1e6, typed_out_of: part.maximum, done: true };
}

export const NO_TYPED_SCORE = { adjust: 0, typed_out_of: null };

/** The items that the student on screen has, as far as this marker has seen or given them. */
let seenItems = new Set();

export function noteSeenItems(row) {
  seenItems = new Set(partsOf(latestRow(row)).flatMap(part => part.selection.items));
}

/** Gives the item or takes it back, going by what the marker has seen. */
export function toggleItem(row, item) {
  const part = latestPart(row, item?.part);
  if (!part) return;
  if (part.conflict === 'markers') return toast('First choose between the two markings.');
  const isWanted = !seenItems.has(item.key);
  if (isWanted) seenItems.add(item.key);
  else seenItems.delete(item.key);

  if (isWanted === part.selection.items.includes(item.key)) {
    const done = isWanted ? 'given' : 'taken back';
    return toast(`“${item.text}” has just been ${done} by another marker or tab, so it stays that way.`);
  }
  const items = part.selection.items.filter(key => key !== item.key);
  if (isWanted) items.push(item.key);
  perform(`${isWanted ? 'giving' : 'taking back'} “${item.text}”`, [partChange(row, part, { items })]);
}

/** Adds the item to the rubric, and gives it to the student. */
export function addItem(row, item) {
  const changes = [{ row: null, says: { item } }];
  const part = latestPart(row, item.part);
  if (part && part.conflict !== 'markers') {
    changes.push(partChange(row, part, { items: [...part.selection.items, item.key] }));
    seenItems.add(item.key);
  }
  perform(`the new item “${item.text}”`, changes);
}

/** With no item, it deletes the rubric's entry. */
export function replaceItem(entry, item) {
  const old = entry.records.map((id, index) => ({ id, says: { item: entry.versions[index] ?? itemOf(entry) } }));
  const what = `${item ? 'changing' : 'deleting'} the item “${itemOf(entry).text}”`;
  perform(what, [{ row: null, says: item ? { item } : null, old }]);
}

function changesToFinish(row, parts) {
  return parts.filter(part => !part.isDone).map(part => partChange(row, part, { done: true }));
}

/** Marks this marker's parts as done. Returns whether it could. */
export function finish(row) {
  const parts = partsOf(row);
  if (parts.some(part => part.conflict)) {
    toast('First choose which mark counts.');
    return false;
  }
  perform('“Done”', changesToFinish(row, parts));
  return true;
}

/** Chooses the desk's mark wherever marks.csv has another. */
export function overruleSheet(row) {
  const parts = partsOf(row).filter(part => part.conflict === 'sheet');
  perform('the choice of a mark', parts.map(part => partChange(row, part, { overrules: part.typed, done: true })));
}

function reviewChange(row, causes, score, reason) {
  const [cause, ...also] = causes;
  // A score also replaces what has been accepted so far.
  const isReplaced = ({ says }) => score == null ? causes.includes(says.review.cause) : says.review.cause !== 'new-work';
  const review = { cause, also, score, reason, confirms: row.outdated };
  return { row, says: { review }, old: settlements(row).filter(isReplaced) };
}

/** Settles all of the student's causes, as the marker has read the reasons for all. */
export function settleReview(row, score, reason) {
  perform('settling the review', [reviewChange(row, row.causes, score, reason)]);
}

export const acceptReview = row => settleReview(row, null, null);

/** Accepts one cause for all of these students. Their other causes stay open. */
export function acceptCause(rows, cause) {
  perform(`accepting ${plural(rows.length, 'review')}`, rows.map(row => reviewChange(row, [cause], null, null)));
}

export function reopenReview(row, settling) {
  perform('reopening the review', [{ row, says: null, old: settling }]);
}

export function deleteComment(row, record) {
  perform('deleting a comment', [{ row, says: null, old: [record] }]);
  toast('The comment is deleted. “Undo” (Z) brings it back.');
}

/** Gives the student's marks in `parts`, and the `comments`, to the unmarked students with the same wrong outputs. */
export function markAlike(row, parts, comments) {
  if (parts.some(part => part.conflict)) return toast('First choose which mark counts.');
  const changes = changesToFinish(row, parts);
  const others = new Set();
  for (const part of parts) {
    const isFromSheet = !part.versions.length && part.typed != null;
    const fromSheet = isFromSheet ? typedScore(part, part.typed) : {};
    // The sheet may hold a bonus, which a typed mark cannot.
    if (isFromSheet && part.typed > part.maximum) fromSheet.typed_out_of = null;
    const selection = { ...part.selection, ...fromSheet, done: true, overrules: null };
    for (const other of unmarkedAlike(row, part.name)) {
      changes.push({ row: other, says: { part: selection } });
      others.add(other);
    }
  }
  if (!others.size) return toast('Nobody was marked.');
  for (const other of others) {
    const given = generalComments(other).map(comment => comment.text);
    for (const comment of comments) {
      if (!given.includes(comment.text)) changes.push({ row: other, says: { comment } });
    }
  }
  perform(`marking ${plural(others.size, 'other student')} alike`, changes);
  toast(`${plural(others.size + 1, 'student')} marked alike. “Undo” (Z) takes it back.`);
}
