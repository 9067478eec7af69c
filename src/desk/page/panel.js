// The panel at the side, which shows a student's review, parts and lateness.

import {
  NO_TYPED_SCORE, acceptCause, acceptReview, noteSeenItems, partChange, reopenReview, toggleItem, typedScore,
} from './actions.js';
import { askForScore, chooseAlike, editItem } from './dialogs.js';
import { button, h, plural, points, signed } from './dom.js';
import { markField } from './mark-field.js';
import { goTo, mask, shownRow } from './navigation.js';
import { alike, canAccept, canScore, isInReview, latestPart, partsOf, settlements, unmarkedAlike } from './parts.js';
import { nameOf } from './roster.js';
import { allRows, findEntry, itemKeys, itemOf, latestRow, rubric } from './store.js';
import { perform } from './undo.js';

const MAX_ALIKE_NAMED = 8;

export function panel(row) {
  if (row.status === 'missing') return h('p.callout.warn', null, 'Nothing was handed in.');
  const entries = rubric();
  return [
    h('div', null,
      isInReview(row) ? openReview(row) : settledReview(row),
      row.notes.map(note => h('p.note.message', null, mask(note)))),
    automaticPart(row),
    partsOf(row, entries).map(part => manualPart(row, part, entries)),
    h('div', null, lateness(row), alikeBox(row)),
  ];
}

function automaticPart({ score, max_score, outputs }) {
  return h('div', { id: 'automatic' },
    h('div.line', null,
      h('h2', null, 'Automatic part'),
      h('span.figure', null, h('b', null, score == null ? '–' : points(score)), ` / ${points(max_score)}`)),
    outputs && h('p.note', null,
      `${outputs.right} of ${plural(outputs.count, 'handed-in output')} right. `,
      `These files count for ${points(outputs.max_score)} of the points, whatever the program does here.`));
}

function lateness({ days_late, penalty }) {
  if (!days_late) return null;
  return h('div.line', null,
    h('h2', null, `Late by ${plural(days_late, 'day')}`),
    h('span.figure.minus', null, penalty ? points(-penalty) : ''));
}

function settledReview(row) {
  const settling = settlements(row);
  if (!row.decisions.length && !settling.length) return null;
  return h('div.callout.good', null,
    h('p.message', null, h('b', null, 'Settled: '), mask(row.decisions.join('; ')) || 'at the desk'),
    settling.length > 0 && button('button', 'Reopen', null, () => reopenReview(row, settling)));
}

function openReview(row) {
  const peers = acceptableAlong(row);
  // These settle a cause that is still open, so they differ from each other.
  const differing = row.cause === 'new-work' ? [] : settlements(row).filter(({ says }) => row.causes.includes(says.review.cause));
  return h('div.callout.warn', { id: 'review' },
    h('p.message', null, h('b', null, 'To review: '), mask(row.reason ?? '')),
    differing.map(({ by, says }) => h('p', null, `${by} gave ${says.review.score ?? 'the proposed score'}.`)),
    canAccept(row) && button('button.primary', acceptLabel(row), 'A', () => acceptReview(row)),
    peers.length > 1 && button('button', `Accept all ${peers.length} with this cause`, null, () => acceptCause(peers, row.cause)),
    canScore(row) && button('button', 'Give a score…', canAccept(row) ? null : 'A', () => askForScore(row)));
}

function acceptLabel({ cause, proposal, max_score }) {
  if (cause === 'new-work') return 'Keep it for the new work';
  const label = `Accept ${points(proposal.score)} / ${points(max_score)}`;
  return proposal.main ? `${label} with ${mask(proposal.main)}` : label;
}

/** The student, and then all others for whom the same cause can be accepted in one go. */
function acceptableAlong(row) {
  const hasNoOwnScore = other => settlements(other).every(({ says }) => says.review.score == null);
  const isAcceptable = other => other.causes.includes(row.cause) && canAccept(other) && hasNoOwnScore(other);
  if (row.cause === 'new-work' || !isAcceptable(row)) return [];
  return [row, ...allRows().filter(other => other.id !== row.id && isAcceptable(other))];
}

function manualPart(row, part, entries) {
  const items = itemKeys().map((key, index) => {
    const entry = findEntry(entries, key);
    return entry && itemOf(entry).part === part.name && itemLine(row, part, entry, index);
  });
  return h('section.part', { 'data-part': part.name, 'data-done': part.isDone },
    h('div.line', null,
      h('h2', null, part.name),
      h('label.figure', null, markField(row, part), ` / ${points(part.maximum)}`)),
    h('div', null, conflictBox(row, part, entries)),
    items,
    adjustment(row, part),
    h('div.line', null,
      button('button.link', '+ New item', 'I', () => editItem(shownRow(), null, part.name)),
      h('small.quiet', null, sourceOfMark(part))));
}

/** The keys 1 to 0 give the first ten items, and with Shift the next ten. */
function keyLabel(index) {
  if (index >= 20) return '·';
  return (index < 10 ? '' : '⇧') + (index + 1) % 10;
}

function itemLine(row, part, entry, index) {
  const item = itemOf(entry);
  const attributes = {
    type: 'button',
    'aria-pressed': String(part.selection.items.includes(item.key)),
    class: item.points > 0 ? 'good' : 'bad',
    onclick: () => toggleItem(row, item),
  };
  const editLabel = 'Change this item';
  return h('div.item', null,
    h('button', attributes,
      h('kbd', null, keyLabel(index)),
      h('span', null, item.text),
      h('b', null, entry.versions.map(version => signed(version.points)).join(' or '))),
    button('button.edit', '✎', null, () => editItem(shownRow(), entry), { title: editLabel, 'aria-label': editLabel }));
}

function adjustment(row, part) {
  if (part.selection.adjust === 0) return null;
  const remove = () => perform('removing the adjustment', [partChange(row, latestPart(row, part.name), NO_TYPED_SCORE)]);
  return h('p.note', null, `Adjusted by ${signed(part.selection.adjust)} `, button('button.link', 'Remove', null, remove));
}

function sourceOfMark(part) {
  const marker = part.versions.at(-1)?.by;
  if (part.isUntouched) return `Unmarked; “Done” gives ${points(part.maximum)}`;
  if (!marker) return 'from marks.csv';
  return part.sheetDiffers && !part.conflict ? `${marker}, over ${points(part.typed)} in marks.csv` : marker;
}

function conflictBox(row, part, entries) {
  const box = (text, ...buttons) => h('div.callout.warn.dispute', null, h('p', null, text), buttons);
  const choice = (label, change, key) => button('button', label, key, () => {
    perform('the choice of a mark', [change]);
    noteSeenItems(row);
  });
  const withFields = fields => partChange(row, part, fields);

  function markersChoice({ by, says }) {
    const texts = says.part.items.map(key => findEntry(entries, key)?.versions[0].text ?? key);
    const label = `${by}: ${points(Math.max(0, part.sum(says.part)))} (${texts.join('; ') || 'no items'})`;
    return choice(label, withFields({ typed_out_of: null, ...says.part }));
  }
  switch (part.conflict) {
    case 'markers':
      return box('This was marked twice, and neither saw the other. Which counts?', part.versions.map(markersChoice));
    case 'item':
      return box('An item was changed in two ways. Choose with its ✎.');
    case 'removed': {
      const items = part.selection.items.filter(key => !part.removed.includes(key));
      return box(`No longer in the rubric: ${part.removed.join('; ')}. Put its text back in autograde.toml, or`,
        choice('Take it off', withFields({ items })));
    }
    case 'maximum': {
      const { oldMaximum, typed, scaled } = markOutOfOldMaximum(part);
      return box(`${points(typed)} was typed when this part was worth ${points(oldMaximum)}. Type a new mark, or`,
        typed <= part.maximum && choice(`Keep ${points(typed)}`, withFields(typedScore(part, typed))),
        choice(`Scale it to ${points(scaled)}`, withFields(typedScore(part, scaled))));
    }
    case 'sheet':
      return box(`marks.csv says ${points(part.typed)}, and the desk ${points(part.score)}. Which counts?`,
        choice(`Keep ${points(part.typed)}`, { row, says: null, old: part.versions }),
        choice(`Use ${points(part.score)}`, withFields({ overrules: part.typed, done: true }), 'O'));
    default:
      return null;
  }
}

/** The mark that was typed before the part's maximum changed, and the same share of the new maximum. */
function markOutOfOldMaximum(part) {
  const maxima = part.versions.map(({ says }) => says.part.typed_out_of);
  const oldMaximum = maxima.find(maximum => maximum != null && maximum !== part.maximum);
  const typed = Math.max(0, part.sum(part.selection) - part.maximum + oldMaximum);
  const scaled = Math.round(typed / (oldMaximum || 1) * part.maximum * 100) / 100;
  return { oldMaximum, typed, scaled };
}

function alikeBox(row) {
  const others = alike(row);
  if (!others.length) return null;
  const unmarkedCount = new Set(partsOf(row).flatMap(part => unmarkedAlike(row, part.name))).size;
  const unmarked = unmarkedCount === 1 ? 'the unmarked one' : `the ${unmarkedCount} unmarked`;
  const link = other => button('button.link', nameOf(other), null, () => goTo(other.id));
  return h('div.callout.comment', { id: 'alike' },
    h('p', null,
      'The same wrong outputs: ',
      others.slice(0, MAX_ALIKE_NAMED).map((other, index) => [index > 0 && ', ', link(other)]),
      others.length > MAX_ALIKE_NAMED && ` and ${others.length - MAX_ALIKE_NAMED} more`),
    unmarkedCount > 0 && button('button', `Mark ${unmarked} like this`, 'G', () => chooseAlike(latestRow(row))));
}
