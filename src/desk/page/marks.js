// One student's marks: what they come to, how they change, and the panel that shows them.
// The sums here only answer a key at once. Grades come from the server.

import { button, h, number, plural, points, signed, toast } from './dom.js';
import { choices, desk, isPending, itemKeys, records, rubric, write } from './store.js';

const BLANK = { items: [], adjust: 0, done: false };
const gist = marks => JSON.stringify([marks.items.toSorted(), marks.adjust]);

export function partOf(row, tally, entries = rubric()) {
  const versions = records(row, 'part').filter(it => it.says.part.part === tally.name);
  const all = versions.map(it => it.says.part);
  const marks = { ...BLANK, part: tally.name, ...all.at(-1), done: all.some(it => it.done) };
  const entryOf = key => entries.find(it => it.versions[0].key === key);
  const sum = it => it.items.reduce((sum, key) => sum + (entryOf(key)?.versions[0].points ?? 0), tally.max_score + it.adjust);
  const { typed } = tally;
  const score = all.length ? Math.max(0, sum(marks)) : typed ?? tally.max_score;
  const differs = typed != null && Math.abs(typed - score) >= 0.005;
  const lost = marks.items.filter(key => !entryOf(key));
  const dispute = all.some(it => gist(it) !== gist(marks)) ? 'markers'
    : marks.items.some(key => entryOf(key)?.versions.length > 1) ? 'item'
    : lost.length ? 'lost'
    : differs && all.every(it => it.overrules !== typed) ? 'sheet' : null;
  const isDone = !dispute && (marks.done || typed != null && !differs);
  return { name: tally.name, most: tally.max_score, typed, versions, marks, sum, score, differs, lost, dispute, isDone };
}

const isChosen = (row, name) => name === choices.part || !row.tallies.some(it => it.name === choices.part);
/** Those that this marker marks. */
export const partsOf = (row, entries) => row.status === 'missing' ? []
  : row.tallies.filter(it => isChosen(row, it.name)).map(it => partOf(row, it, entries));

const settlements = row => records(row, 'review').filter(it => it.work === row.work);
const isInReview = row => row.status === 'review'
  && !settlements(row).some(it => it.says.review.cause === row.cause && desk.pending.includes(it));

export function stateOf(row, entries) {
  const parts = partsOf(row, entries);
  return row.status === 'missing' ? 'missing'
    : parts.some(it => it.dispute) ? 'dispute'
    : isInReview(row) ? 'review'
    : parts.every(it => it.isDone) ? 'done' : 'open';
}

const history = [];
/** The record that has brought back another's content, by the other's id. */
const restored = new Map();
const latest = id => restored.has(id) ? latest(restored.get(id)) : id;

/** Writes `[row, says, oldRecords]`s as one step that can be undone. */
export function change(...changes) {
  const steps = changes.map(([row, says, old]) => ({ row, old, id: write(row, says, old.map(it => it.id)) }));
  if (steps.length) history.push(steps);
}

/** Whom to write an earlier record for again. Once confirmed, it holds for the present work. */
export const asBefore = (row, record) => ({ id: row.id, work: row.cause === 'new-work' ? record.work : row.work });

/** Returns the student whom it concerned. */
export function undo() {
  const steps = history.pop() ?? [];
  for (const { row, old, id } of steps) {
    if (!old.length) write(row, null, [latest(id)]);
    for (const it of old) restored.set(it.id, write(asBefore(row, it), it.says, [latest(id)]));
  }
  return steps[0]?.row.id;
}

function edited(row, part, changes) {
  const marks = { ...part.marks, ...changes };
  const isBlank = !marks.items.length && !marks.adjust && !marks.done;
  return [row, isBlank ? null : { part: marks }, part.versions];
}

export function toggle(row, item) {
  const part = partsOf(row).find(it => it.name === item?.part);
  if (!part) return;
  if (part.dispute === 'markers') return toast('First choose between the two markings.');
  const others = part.marks.items.filter(it => it !== item.key);
  change(edited(row, part, { items: others.length < part.marks.items.length ? others : [...others, item.key] }));
}

const finishing = row => partsOf(row).filter(it => !it.isDone).map(it => edited(row, it, { done: true }));

/** Returns whether it could. */
export function finish(row) {
  if (partsOf(row).some(it => it.dispute)) return toast('First choose which mark counts.'), false;
  change(...finishing(row));
  return true;
}

export function overrule(row) {
  const parts = partsOf(row).filter(it => it.dispute === 'sheet');
  change(...parts.map(it => edited(row, it, { overrules: it.typed, done: true })));
}

export const canAccept = row => isInReview(row) && row.cause !== 'grader' && (row.proposal || row.cause === 'new-work');
const settling = (row, score, reason) => [row, { review: { cause: row.cause, score, reason, confirms: row.outdated } },
  settlements(row).filter(it => it.says.review.cause === row.cause)];
export const settle = (row, score, reason) => change(settling(row, score, reason));
export const accept = row => settle(row, null, null);

/** Those with the same wrong outputs whom nobody has begun to mark. */
function untouchedAlike(row) {
  const isUntouched = it => partsOf(it).every(part => !part.versions.length && part.typed == null);
  return [...desk.rows.values()].filter(it => it.id !== row.id && row.alike != null && it.alike === row.alike && isUntouched(it));
}

export function markAlike(row) {
  const [others, parts] = [untouchedAlike(row), partsOf(row)];
  if (!others.length || !parts.length) return toast('No unmarked student has the same wrong outputs.');
  if (parts.some(it => it.dispute)) return toast('First choose which mark counts.');
  const whole = it => records(it, 'comment').map(it => it.says.comment).filter(it => it.file == null);
  const marks = ({ marks, versions, score, most }) =>
    ({ ...marks, adjust: versions.length ? marks.adjust : score - most, done: true, overrules: null });
  change(...finishing(row), ...others.flatMap(other => [
    ...parts.map(it => [other, { part: marks(it) }, []]),
    ...whole(row).filter(it => whole(other).every(own => own.text !== it.text)).map(comment => [other, { comment }, []]),
  ]));
  toast(`${plural(others.length + 1, 'student')} marked alike. Z takes it back.`);
}

const keyName = index => index < 20 && (index < 10 ? '' : '⇧') + (index + 1) % 10;

/** `ui` has `mask`, `nameOf`, `go`, `editItem` and `setScore`. */
export function panel(row, ui) {
  if (row.status === 'missing') return h('p.callout.warn', null, 'Nothing was handed in.');
  const entries = rubric();
  return [
    h('div', null, review(row, ui), row.notes.map(it => h('p.note.message', null, ui.mask(it)))),
    h('div', { id: 'automatic' }, h('div.line', null, h('h2', null, 'Automatic part'), h('span.figure', null,
      h('b', null, row.score == null ? '–' : points(row.score)), ` / ${points(row.max_score)}`)),
    row.outputs && h('p.note', null, `${row.outputs.right} of ${plural(row.outputs.count, 'handed-in output')} right. `,
      `These files count for ${points(row.outputs.max_score)} of the points, whatever the program does here.`)),
    partsOf(row, entries).map(part => partPanel(row, part, entries, ui)),
    h('div', null, row.days_late && h('div.line', null, h('h2', null, `Late by ${plural(row.days_late, 'day')}`),
      h('span.figure.minus', null, row.penalty ? points(-row.penalty) : '')), alike(row, ui)),
  ];
}

function review(row, ui) {
  const own = settlements(row);
  const decided = (row.decisions.length || own.length) && h('div.callout.good', null,
    h('p.message', null, h('b', null, 'Settled: '), ui.mask(row.decisions.join('; ')) || 'at the desk'),
    own.length > 0 && button('button', 'Reopen', null, () => change([row, null, own])));
  if (!isInReview(row)) return decided || null;
  const { proposal, cause } = row;
  const label = cause === 'new-work' ? 'Keep it for the new work'
    : proposal && `Accept ${points(proposal.score)} / ${points(row.max_score)}` + (proposal.main ? ` with ${ui.mask(proposal.main)}` : '');
  const peers = canAccept(row) && cause !== 'new-work' ? [...desk.rows.values()].filter(it => it.cause === cause && canAccept(it)) : [];
  const rivals = own.filter(it => it.says.review.cause === cause && cause !== 'new-work');
  return h('div.callout.warn', { id: 'review' },
    h('p.message', null, h('b', null, 'To review: '), ui.mask(row.reason ?? '')),
    rivals.map(({ by, says }) => h('p', null, `${by} gave ${says.review.score ?? 'the proposed score'}.`)),
    canAccept(row) && button('button.primary', label, 'A', () => accept(row)),
    peers.length > 1 && button('button', `Accept all ${peers.length} with this cause`, null,
      () => change(...peers.map(it => settling(it, null, null)))),
    cause !== 'new-work' && button('button', 'Give a score…', canAccept(row) ? null : 'A', () => ui.setScore(row)));
}

/** A number is a mark only once its field is left, since 1 is also the start of 18. */
function typing(row, name) {
  const partNow = () => partsOf(desk.rows.get(row.id) ?? row).find(it => it.name === name);
  const fault = (text, part) => !text.trim() || number(text) >= 0 && number(text) <= Math.max(part.most, part.score) ? ''
    : `Write a number from 0 to ${part.most}.`;
  return {
    onfocus: ({ target }) => target.select(),
    oninput({ target }) {
      target.setCustomValidity(fault(target.value, partNow()));
      target.reportValidity();
    },
    onblur({ target }) {
      const [text, part] = [target.value.trim(), partNow()];
      target.value = target.defaultValue;
      target.setCustomValidity('');
      if (text === target.defaultValue || !part || part.dispute === 'markers') return;
      if (fault(text, part)) return toast(`“${text}” was not saved. ${fault(text, part)}`);
      const adjust = text ? Math.round((number(text) - part.sum({ ...part.marks, adjust: 0 })) * 1e6) / 1e6 : 0;
      change(edited(row, part, { adjust, done: !!text }));
    },
  };
}

function partPanel(row, part, entries, ui) {
  const isBegun = part.versions.length > 0 || part.typed != null;
  const by = part.versions.at(-1)?.by;
  return h('section.part', { 'data-part': part.name, 'data-done': part.isDone },
    h('div.line', null, h('h2', null, part.name), h('label.figure', null,
      h('input', {
        value: isBegun && (part.isDone || part.dispute) ? points(part.score) : '', placeholder: points(part.score),
        inputmode: 'decimal', 'aria-label': `Mark for ${part.name}`, disabled: part.dispute === 'markers',
        ...typing(row, part.name),
      }), ` / ${points(part.most)}`)),
    h('div', null, dispute(row, part, entries)),
    itemKeys().map(key => entries.find(it => it.versions[0].key === key)).map((entry, index) => entry?.versions[0].part === part.name && h('div.item', null,
      h('button', {
        type: 'button', 'aria-pressed': String(part.marks.items.includes(entry.versions[0].key)),
        class: entry.versions[0].points > 0 ? 'good' : 'bad', onclick: () => toggle(row, entry.versions[0]),
      }, h('kbd', null, keyName(index) || '·'), h('span', null, entry.versions[0].text),
        h('b', null, entry.versions.map(it => signed(it.points)).join(' or '))),
      button('button.edit', '✎', null, () => ui.editItem(entry), { title: 'Change this item', 'aria-label': 'Change this item' }))),
    part.marks.adjust !== 0 && h('p.note', null, `Adjusted by ${signed(part.marks.adjust)} `,
      button('button.link', 'Remove', null, () => change(edited(row, part, { adjust: 0 })))),
    h('div.line', null, button('button.link', '+ New item', 'I', () => ui.editItem(null, part.name)),
      h('small.quiet', null, !by ? part.typed != null && 'from marks.csv'
        : part.differs && !part.dispute ? `${by}, over ${points(part.typed)} in marks.csv` : by)));
}

function dispute(row, part, entries) {
  const box = (text, ...choices) => h('div.callout.warn.dispute', null, h('p', null, text), choices);
  const pick = (label, key, changes) => button('button', label, key, () => change(edited(row, part, changes)));
  const textOf = key => entries.find(it => it.versions[0].key === key)?.versions[0].text ?? key;
  switch (part.dispute) {
    case 'markers':
      return box('This was marked twice, and neither saw the other. Which counts?', part.versions.map(({ by, says }) =>
        pick(`${by}: ${points(Math.max(0, part.sum(says.part)))} (${says.part.items.map(textOf).join('; ') || 'no items'})`, null, says.part)));
    case 'item':
      return box('An item was changed in two ways. Choose with its ✎.');
    case 'lost':
      return box(`No longer in the rubric: ${part.lost.join('; ')}. Put its text back in autograde.toml, or`,
        pick('Take it off', null, { items: part.marks.items.filter(it => !part.lost.includes(it)) }));
    case 'sheet':
      return box(`marks.csv says ${points(part.typed)}, and the desk ${points(part.score)}. Which counts?`,
        button('button', `Keep ${points(part.typed)}`, null, () => change([row, null, part.versions])),
        pick(`Use ${points(part.score)}`, 'O', { overrules: part.typed, done: true }));
  }
}

function alike(row, ui) {
  const all = row.alike == null ? [] : [...desk.rows.values()].filter(it => it.alike === row.alike && it.id !== row.id);
  if (!all.length) return null;
  const open = partsOf(row).length && untouchedAlike(row).length;
  return h('div.callout.comment', { id: 'alike' },
    h('p', null, 'The same wrong outputs: ', all.slice(0, 8).map((it, index) =>
      [index > 0 && ', ', button('button.link', ui.nameOf(it), null, () => ui.go(it.id))]), all.length > 8 && ` and ${all.length - 8} more`),
    open > 0 && button('button', `Mark ${open === 1 ? 'the unmarked one' : `the ${open} unmarked`} like this`, 'G', () => markAlike(row)));
}

/** The grade, or what it comes to so far. */
export function total(row) {
  if (row.grade != null && !isPending(row)) return { label: 'Grade', value: row.grade };
  const parts = row.tallies.map(it => partOf(row, it));
  const manual = parts.reduce((sum, it) => sum + (it.dispute ? 0 : it.score), 0);
  const open = parts.filter(it => it.dispute).map(it => it.name).join(' and ');
  return { label: open ? `So far, without ${open}` : 'So far', value: Math.max(0, (row.score ?? 0) + manual - (row.penalty ?? 0)) };
}
