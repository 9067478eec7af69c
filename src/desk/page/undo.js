// What this tab has changed, of any kind, and taking it back.

import { current, records, rubric, write } from './store.js';

/** Entries of `{what, steps}`. */
const history = [];
/** The record that has brought back another's content, by the other's id. */
const restored = new Map();
const latest = id => restored.has(id) ? latest(restored.get(id)) : id;

/** Each step is a record that has been written: `{row, says, id}`, with the `old` records that it replaced. */
export function remember(what, steps) {
  if (steps.length) history.push({ what, steps });
}

/** Writes `[row, says, oldRecords]`s as one action. With no row, it is about the rubric. */
export function change(what, ...changes) {
  remember(what, changes.map(([row, says, old]) => ({ row, says, old, id: write(row, says, old.map(record => record.id)) })));
}

/** Whom to write an earlier record for again. Once confirmed, it holds for the present work. */
export const asBefore = (row, record) => row && { id: row.id, work: row.cause === 'new-work' ? record.work : row.work };

/** Whether nobody else has replaced it. */
function stands({ row, says, id }) {
  if (!says) return true;
  const ids = row ? records(current(row), Object.keys(says)[0]).map(record => record.id) : rubric().flatMap(entry => entry.records);
  return ids.includes(latest(id));
}

/** Takes back the last action. Returns `what` it was, its `student` if it has one, and whether all of it `isUndone`. */
export function undo() {
  if (!history.length) return null;
  const { what, steps } = history.pop();
  const standing = steps.filter(stands);
  for (const { row, old, id } of standing) {
    if (!old.length) write(row, null, [latest(id)]);
    for (const record of old) restored.set(record.id, write(asBefore(row, record), record.says, [latest(id)]));
  }
  return { what, student: steps.find(step => step.row)?.row.id, isUndone: standing.length === steps.length };
}
