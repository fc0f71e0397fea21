import { expect, onTestFinished, test } from 'vitest';
import { Disposables, Emitter, onListenerError } from '../../src/base/events';

function reportedErrors() {
  const errors = [];
  const handler = onListenerError((error) => errors.push(error.message));
  onTestFinished(() => handler.dispose());
  return errors;
}

const fail = () => {
  throw new Error('broken');
};

test('a listener that throws is reported, and the others still run', () => {
  const [errors, heard, emitter] = [reportedErrors(), [], new Emitter()];
  emitter.on(fail);
  emitter.on((value) => heard.push(value));
  emitter.emit(1);
  emitter.emit(2);
  expect(heard).toEqual([1, 2]);
  expect(errors).toEqual(['broken', 'broken']);
});

test('a dispose that throws is reported, and the rest is still released', () => {
  const [errors, released, owned] = [reportedErrors(), [], new Disposables()];
  owned.add({ dispose: () => released.push('first') }, { dispose: fail }, { dispose: () => released.push('last') });
  owned.dispose();
  expect(released).toEqual(['last', 'first']);
  expect(errors).toEqual(['broken']);
});
