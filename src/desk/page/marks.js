// One student's marks: what they come to, how they change, and the panel that shows them.
// The sums here only answer a key at once. Grades come from the server.

import { $, button, h, number, plural, points, signed, toast } from './dom.js';
import { choices, current, desk, isPending, itemKeys, records, rubric } from './store.js';
import { change } from './undo.js';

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
    : all.some(it => it.typed_out_of != null && it.typed_out_of !== tally.max_score) ? 'maximum'
    : differs && all.every(it => it.overrules !== typed) ? 'sheet' : null;
  const isDone = !dispute && (marks.done || typed != null && !differs);
  return { name: tally.name, most: tally.max_score, typed, versions, marks, sum, score, differs, lost, dispute, isDone };
}

const isChosen = (row, name) => name === choices.part || !row.part_marks.some(it => it.name === choices.part);
/** Those that this marker marks. */
export const partsOf = (row, entries) => row.status === 'missing' ? []
  : row.part_marks.filter(it => isChosen(row, it.name)).map(it => partOf(row, it, entries));

const settlements = row => records(row, 'review').filter(it => it.work === row.work);
const settlesAll = (row, { score, cause, also = [] }) => score != null || row.causes.every(open => [cause, ...also].includes(open));
const isInReview = row => row.status === 'review'
  && !settlements(row).some(record => desk.pending.includes(record) && settlesAll(row, record.says.review));

export function stateOf(row, entries) {
  const parts = partsOf(row, entries);
  return row.status === 'missing' ? 'missing'
    : parts.some(it => it.dispute) ? 'dispute'
    : isInReview(row) ? 'review'
    : parts.every(it => it.isDone) ? 'done' : 'open';
}

function edited(row, part, changes) {
  const marks = { ...part.marks, ...changes };
  const isBlank = !marks.items.length && !marks.adjust && !marks.done;
  return [row, isBlank ? null : { part: marks }, part.versions];
}

/** The changes that give a part this very score. */
const typedAs = (part, score) => ({
  adjust: Math.round((score - part.sum({ ...part.marks, adjust: 0 })) * 1e6) / 1e6, typed_out_of: part.most, done: true,
});
const NOT_TYPED = { adjust: 0, typed_out_of: null };

const partNow = (row, name) => partsOf(current(row)).find(part => part.name === name);

/** The items that the student on screen has, as far as this marker has seen or given them. */
let seenItems = new Set();
export function lookAt(row) {
  seenItems = new Set(partsOf(current(row)).flatMap(part => part.marks.items));
}

export function toggle(row, item) {
  const part = partNow(row, item?.part);
  if (!part) return;
  if (part.dispute === 'markers') return toast('First choose between the two markings.');
  const wantsIt = !seenItems.delete(item.key);
  if (wantsIt) seenItems.add(item.key);
  if (wantsIt === part.marks.items.includes(item.key)) {
    return toast(`“${item.text}” has just been ${wantsIt ? 'given' : 'taken back'} by another marker or tab, so it stays that way.`);
  }
  const others = part.marks.items.filter(key => key !== item.key);
  change(`${wantsIt ? 'giving' : 'taking back'} “${item.text}”`, edited(row, part, { items: wantsIt ? [...others, item.key] : others }));
}

/** Adds it to the rubric, and gives it to the student. */
export function addItem(row, item) {
  const changes = [[null, { item }, []]];
  const part = partNow(row, item.part);
  if (part && part.dispute !== 'markers') {
    changes.push(edited(row, part, { items: [...part.marks.items, item.key] }));
    seenItems.add(item.key);
  }
  change(`the new item “${item.text}”`, ...changes);
}

/** With no item, deletes the entry. */
export function replaceItem(entry, item) {
  const old = entry.records.map((id, index) => ({ id, says: { item: entry.versions[index] ?? entry.versions[0] } }));
  change(`${item ? 'changing' : 'deleting'} the item “${entry.versions[0].text}”`, [null, item && { item }, old]);
}

const finishing = (row, parts) => parts.filter(part => !part.isDone).map(part => edited(row, part, { done: true }));

/** Returns whether it could. */
export function finish(row) {
  if (partsOf(row).some(it => it.dispute)) return toast('First choose which mark counts.'), false;
  change('“Done”', ...finishing(row, partsOf(row)));
  return true;
}

export function overrule(row) {
  const parts = partsOf(row).filter(it => it.dispute === 'sheet');
  change('the choice of a mark', ...parts.map(it => edited(row, it, { overrules: it.typed, done: true })));
}

export const canAccept = row => isInReview(row) && row.cause !== 'grader' && (row.proposal || row.cause === 'new-work');
export const canScore = row => isInReview(row) && row.cause !== 'new-work';

function settling(row, causes, score, reason) {
  const [cause, ...also] = causes;
  // A score also replaces what has been accepted so far.
  const isReplaced = ({ says }) => score == null ? causes.includes(says.review.cause) : says.review.cause !== 'new-work';
  return [row, { review: { cause, also, score, reason, confirms: row.outdated } }, settlements(row).filter(isReplaced)];
}
/** The marker has read the reasons for all of this student's causes. */
export const settle = (row, score, reason) => change('settling the review', settling(row, row.causes, score, reason));
export const accept = row => settle(row, null, null);

/** Those with the same wrong outputs, in whose part of that name nobody has begun to mark. */
export function untouchedAlike(row, name) {
  const isUntouched = part => part && !part.versions.length && part.typed == null;
  return [...desk.rows.values()].filter(other => other.id !== row.id && row.alike != null && other.alike === row.alike
    && isUntouched(partNow(other, name)));
}

export const generalComments = row => records(row, 'comment').map(record => record.says.comment).filter(comment => comment.file == null);

/** Gives the student's marks in `parts`, and the `comments`, to those who are alike. */
export function markAlike(row, parts, comments) {
  if (parts.some(part => part.dispute)) return toast('First choose which mark counts.');
  const [changes, others] = [finishing(row, parts), new Set()];
  for (const part of parts) {
    const isFromSheet = !part.versions.length && part.typed != null;
    const marks = { ...part.marks, ...isFromSheet && typedAs(part, part.typed), done: true, overrules: null };
    for (const other of untouchedAlike(row, part.name)) {
      changes.push([other, { part: marks }, []]);
      others.add(other);
    }
  }
  if (!others.size) return toast('Nobody was marked.');
  for (const other of others) {
    const lacking = comments.filter(comment => generalComments(other).every(own => own.text !== comment.text));
    changes.push(...lacking.map(comment => [other, { comment }, []]));
  }
  change(`marking ${plural(others.size, 'other student')} alike`, ...changes);
  toast(`${plural(others.size + 1, 'student')} marked alike. Z takes it back.`);
}

const keyName = index => index < 20 && (index < 10 ? '' : '⇧') + (index + 1) % 10;

/** `ui` has `mask`, `nameOf`, `go`, `editItem`, `setScore` and `chooseAlike`. */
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
    own.length > 0 && button('button', 'Reopen', null, () => change('reopening the review', [row, null, own])));
  if (!isInReview(row)) return decided || null;
  const { proposal, cause } = row;
  const label = cause === 'new-work' ? 'Keep it for the new work'
    : proposal && `Accept ${points(proposal.score)} / ${points(row.max_score)}` + (proposal.main ? ` with ${ui.mask(proposal.main)}` : '');
  const isPeer = other => other.causes.includes(cause) && canAccept(other) && settlements(other).every(({ says }) => says.review.score == null);
  const peers = cause !== 'new-work' && isPeer(row) ? [...desk.rows.values()].filter(isPeer) : [];
  const rivals = own.filter(({ says }) => row.causes.includes(says.review.cause) && cause !== 'new-work');
  return h('div.callout.warn', { id: 'review' },
    h('p.message', null, h('b', null, 'To review: '), ui.mask(row.reason ?? '')),
    rivals.map(({ by, says }) => h('p', null, `${by} gave ${says.review.score ?? 'the proposed score'}.`)),
    canAccept(row) && button('button.primary', label, 'A', () => accept(row)),
    peers.length > 1 && button('button', `Accept all ${peers.length} with this cause`, null,
      () => change(`accepting ${plural(peers.length, 'review')}`, ...[row, ...peers.filter(peer => peer.id !== row.id)].map(peer => settling(peer, [cause], null, null)))),
    canScore(row) && button('button', 'Give a score…', canAccept(row) ? null : 'A', () => ui.setScore(row)));
}

const shownMark = part => part.isDone || part.dispute && part.dispute !== 'maximum' ? points(part.score) : '';

/**
 * What is being typed into a mark's field: `{row, part, text}`. It is a mark only once the field is left, since 1 is also
 * the start of 18. `part` is as it was at the first key, so what another marker saves meanwhile is not replaced.
 */
let draft = null;

function faultOfDraft() {
  if (!draft?.text.trim()) return null;
  const [mark, { most, score }] = [number(draft.text), draft.part];
  return mark >= 0 && mark <= Math.max(most, score) ? null : `“${draft.text}” was not saved. Write a number from 0 to ${most}, or press Esc.`;
}

/** While a field holds what is no mark, nothing else is marked and the student stays. This leads back to that field. */
export function insistOnMark() {
  const [fault, field] = [faultOfDraft(), $('marks').querySelector('[aria-invalid=true]')];
  if (!fault || !field) return false;
  toast(fault);
  field.focus();
  return true;
}

export function dropDraft() {
  draft = null;
  desk.onchange();
}

function saveDraft() {
  desk.onchange();
  if (!draft) return;
  if (faultOfDraft()) return toast(faultOfDraft());
  const [{ row, part }, text] = [draft, draft.text.trim()];
  dropDraft();
  if (text === shownMark(part)) return;
  change(`the mark typed for ${part.name}`, edited(row, part, text ? typedAs(part, number(text)) : { ...NOT_TYPED, done: false }));
}

function markField(row, part) {
  const isTyping = () => draft?.row.id === row.id && draft.part.name === part.name;
  return h('input', {
    value: isTyping() ? draft.text : shownMark(part), placeholder: points(part.score), inputmode: 'decimal',
    'aria-label': `Mark for ${part.name}`, 'aria-invalid': String(isTyping() && !!faultOfDraft()),
    disabled: part.dispute === 'markers' && !isTyping(),
    onfocus({ target }) {
      if (isTyping() || !insistOnMark()) target.select();
    },
    oninput({ target }) {
      draft = { row, part, ...isTyping() && draft, text: target.value };
      desk.onchange();
    },
    onblur: saveDraft,
  });
}

function partPanel(row, part, entries, ui) {
  const by = part.versions.at(-1)?.by;
  return h('section.part', { 'data-part': part.name, 'data-done': part.isDone },
    h('div.line', null, h('h2', null, part.name), h('label.figure', null, markField(row, part), ` / ${points(part.most)}`)),
    h('div', null, dispute(row, part, entries)),
    itemKeys().map(key => entries.find(it => it.versions[0].key === key)).map((entry, index) => entry?.versions[0].part === part.name && h('div.item', null,
      h('button', {
        type: 'button', 'aria-pressed': String(part.marks.items.includes(entry.versions[0].key)),
        class: entry.versions[0].points > 0 ? 'good' : 'bad', onclick: () => toggle(row, entry.versions[0]),
      }, h('kbd', null, keyName(index) || '·'), h('span', null, entry.versions[0].text),
        h('b', null, entry.versions.map(it => signed(it.points)).join(' or '))),
      button('button.edit', '✎', null, () => ui.editItem(entry), { title: 'Change this item', 'aria-label': 'Change this item' }))),
    part.marks.adjust !== 0 && h('p.note', null, `Adjusted by ${signed(part.marks.adjust)} `,
      button('button.link', 'Remove', null, () => change('removing the adjustment', edited(row, partNow(row, part.name), NOT_TYPED)))),
    h('div.line', null, button('button.link', '+ New item', 'I', () => ui.editItem(null, part.name)),
      h('small.quiet', null, !by ? part.typed != null && 'from marks.csv'
        : part.differs && !part.dispute ? `${by}, over ${points(part.typed)} in marks.csv` : by)));
}

function dispute(row, part, entries) {
  const box = (text, ...choices) => h('div.callout.warn.dispute', null, h('p', null, text), choices);
  const choice = (label, key, chosen) => button('button', label, key, () => {
    change('the choice of a mark', chosen);
    lookAt(row);
  });
  const pick = (label, key, changes) => choice(label, key, edited(row, part, changes));
  const textOf = key => entries.find(it => it.versions[0].key === key)?.versions[0].text ?? key;
  switch (part.dispute) {
    case 'markers':
      return box('This was marked twice, and neither saw the other. Which counts?', part.versions.map(({ by, says }) =>
        pick(`${by}: ${points(Math.max(0, part.sum(says.part)))} (${says.part.items.map(textOf).join('; ') || 'no items'})`, null,
          { typed_out_of: null, ...says.part })));
    case 'item':
      return box('An item was changed in two ways. Choose with its ✎.');
    case 'lost':
      return box(`No longer in the rubric: ${part.lost.join('; ')}. Put its text back in autograde.toml, or`,
        pick('Take it off', null, { items: part.marks.items.filter(it => !part.lost.includes(it)) }));
    case 'maximum': {
      const before = part.versions.map(({ says }) => says.part.typed_out_of).find(most => most != null && most !== part.most);
      const typed = Math.max(0, part.sum(part.marks) - part.most + before);
      const scaled = Math.round(typed / (before || 1) * part.most * 100) / 100;
      return box(`${points(typed)} was typed when this part was worth ${points(before)}. Type a new mark, or`,
        typed <= part.most && pick(`Keep ${points(typed)}`, null, typedAs(part, typed)),
        pick(`Scale it to ${points(scaled)}`, null, typedAs(part, scaled)));
    }
    case 'sheet':
      return box(`marks.csv says ${points(part.typed)}, and the desk ${points(part.score)}. Which counts?`,
        choice(`Keep ${points(part.typed)}`, null, [row, null, part.versions]),
        pick(`Use ${points(part.score)}`, 'O', { overrules: part.typed, done: true }));
  }
}

function alike(row, ui) {
  const all = row.alike == null ? [] : [...desk.rows.values()].filter(it => it.alike === row.alike && it.id !== row.id);
  if (!all.length) return null;
  const open = new Set(partsOf(row).flatMap(part => untouchedAlike(row, part.name))).size;
  return h('div.callout.comment', { id: 'alike' },
    h('p', null, 'The same wrong outputs: ', all.slice(0, 8).map((it, index) =>
      [index > 0 && ', ', button('button.link', ui.nameOf(it), null, () => ui.go(it.id))]), all.length > 8 && ` and ${all.length - 8} more`),
    open > 0 && button('button', `Mark ${open === 1 ? 'the unmarked one' : `the ${open} unmarked`} like this`, 'G', () => ui.chooseAlike(current(row))));
}

/** The grade, or what it comes to so far. */
export function total(row) {
  if (row.grade != null && !isPending(row)) return { label: 'Grade', value: row.grade };
  const parts = row.part_marks.map(it => partOf(row, it));
  const manual = parts.reduce((sum, it) => sum + (it.dispute ? 0 : it.score), 0);
  const open = parts.filter(it => it.dispute).map(it => it.name).join(' and ');
  return { label: open ? `So far, without ${open}` : 'So far', value: Math.max(0, (row.score ?? 0) + manual - (row.penalty ?? 0)) };
}
