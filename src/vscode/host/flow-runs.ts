import * as vscode from 'vscode';
import { expectationLine } from '../../flows/checks';
import { headline, isPresent, problemLine, type ReplayResult } from '../../flows/result';
import { runFlow } from '../../flows/runner';
import type { Runtime } from '../../runtime/runtime';
import type { RunFlows } from '../flow-tests';
import { USER } from '../../panels/callers';
import { forPeople } from '../../panels/failures';

function messageAt(text: string, file: string, line = 1, column = 1): vscode.TestMessage {
  const message = new vscode.TestMessage(text);
  message.location = new vscode.Location(vscode.Uri.file(file), new vscode.Position(line - 1, column - 1));
  return message;
}

/** A problem is shown on the line that caused it, and anything else on its line of the flow. */
function messagesOf(result: ReplayResult, file: string): vscode.TestMessage[] {
  const { problems, expectations, steps, stopped } = result;
  const messages = [
    ...problems.filter(isPresent).map((problem) => {
      const { source = { file, line: steps[problem.step - 1]?.line, column: 1 } } = problem;
      return messageAt(problemLine(problem), source.file, source.line, source.column);
    }),
    ...expectations
      .filter(({ state }) => state === 'fails')
      .map((one) => messageAt(expectationLine(one), file, one.line)),
  ];
  const isExplained = result.verdict === 'failed' && messages.length > 0;
  return isExplained
    ? messages
    : [messageAt(forPeople(headline(result)), file, stopped && steps[stopped.step - 1]?.line), ...messages];
}

/** Replays flows for the Testing view, one after another in the window's tab. */
export function flowRuns(runtime: Runtime): RunFlows {
  return async (run, flows, token) => {
    const abort = new AbortController();
    const cancelling = token.onCancellationRequested(() => abort.abort());
    for (const flow of flows) run.enqueued(flow);
    for (const flow of flows) {
      if (token.isCancellationRequested || !flow.uri) break;
      const print = (text: string) =>
        run.appendOutput(`${text.replaceAll('\n', '\r\n').replace(/\p{Cc}(?<![\r\n])/gu, '')}\r\n`, undefined, flow);
      run.started(flow);
      const result = await runFlow(
        runtime,
        { path: flow.uri.fsPath },
        {
          caller: USER,
          signal: abort.signal,
          onProgress: ({ step, steps, text }) => print(`${step}/${steps} ${text}`),
        },
      );
      print(result.summary);
      if (token.isCancellationRequested) run.skipped(flow);
      else if (result.verdict === 'passed') run.passed(flow, result.duration_ms);
      else
        run[result.verdict === 'failed' ? 'failed' : 'errored'](
          flow,
          messagesOf(result, flow.uri.fsPath),
          result.duration_ms,
        );
    }
    cancelling.dispose();
  };
}
