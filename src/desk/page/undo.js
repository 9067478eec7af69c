// Writes the marker's actions, and takes them back.
//
// A change is `{row, says, old}`, where `old` are the records that it replaces. With no row, it is
// about the rubric. A step is a change that has been written, with the `id` of its record.

import { latestRow, records, rubric, write } from './store.js';

/** This tab's actions, as `{what, steps}`. */
const actions = [];
/** By the id of a replaced record, the id of the record that has brought its content back. */
const restored = new Map();

const latestId = id => restored.has(id) ? latestId(restored.get(id)) : id;

/** What “Undo” would take back, if anything. */
export const lastAction = () => actions.at(-1)?.what;

/** Makes steps that are already written one action. */
export function remember(what, steps) {
  if (steps.length) actions.push({ what, steps });
}

/** Writes the changes as one action. `what` names it for the marker. */
export function perform(what, changes) {
  const steps = changes.map(({ row, says, old = [] }) => {
    const id = write(row, says, old.map(record => record.id));
    return { row, says, old, id };
  });
  remember(what, steps);
}

/** The student and work to write an earlier record for again. Once confirmed, it holds for the present work. */
export function ownerOfRestored(row, record) {
  if (!row) return null;
  return { id: row.id, work: row.cause === 'new-work' ? record.work : row.work };
}

/** Whether nobody else has replaced the step's record. */
function isCurrent({ row, says, id }) {
  if (!says) return true;
  const [kind] = Object.keys(says);
  const ids = row
    ? records(latestRow(row), kind).map(record => record.id)
    : rubric().flatMap(entry => entry.records);
  return ids.includes(latestId(id));
}

/** Takes back the last action. Returns `what` it was, its `student` if it has one, and whether all of it `isUndone`. */
export function undo() {
  if (!actions.length) return null;
  const { what, steps } = actions.pop();
  const current = steps.filter(isCurrent);
  for (const { row, old, id } of current) {
    if (!old.length) write(row, null, [latestId(id)]);
    for (const record of old) {
      restored.set(record.id, write(ownerOfRestored(row, record), record.says, [latestId(id)]));
    }
  }
  return { what, student: steps.find(step => step.row)?.row.id, isUndone: current.length === steps.length };
}
