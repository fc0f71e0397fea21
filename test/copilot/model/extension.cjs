/* eslint-disable @typescript-eslint/no-require-imports -- the extension host loads this file as it is */
const vscode = require('vscode');

const MODEL = {
  id: 'scripted',
  name: 'Scripted',
  family: 'scripted',
  version: '1',
  maxInputTokens: 400_000,
  maxOutputTokens: 8000,
  capabilities: { toolCalling: true, imageInput: true },
  isUserSelectable: true,
};

// The test fills `steps` and reads `requests`. A step is a tool to call, or a pattern to answer with from the results.
const turn = (globalThis.scriptedTurn = { steps: [], requests: [] });

function describeRequest(messages, tools) {
  const parts = messages.flatMap((message) => message.content);
  const results = parts
    .filter((part) => part instanceof vscode.LanguageModelToolResultPart)
    .map((part) => part.content);
  const images = [...parts, ...results.flat()].filter((part) => part.mimeType?.startsWith('image/'));
  return {
    tools: tools.map(({ name, inputSchema }) => ({ name, inputSchema })),
    text: parts.map((part) => part.value ?? '').join('\n'),
    results: results.map((content) => content.map((part) => part.value ?? '').join('')),
    images: images.map(({ mimeType, data }) => ({ mimeType, bytes: data.length })),
  };
}

function reply(step, { tools, results }) {
  const group = step.opensGroups && tools.find(({ name }) => /^activate_.*web.?debug/.test(name));
  if (group) {
    turn.steps.unshift(step);
    return new vscode.LanguageModelToolCallPart(crypto.randomUUID(), group.name, {});
  }
  if (step.answer) {
    const found = new RegExp(step.answer).exec(results.join('\n'));
    return new vscode.LanguageModelTextPart(`Verdict: ${found?.[0] ?? 'nothing found'} (end)`);
  }
  const offered = tools.find(({ name }) => new RegExp(`web.?debug_${step.tool}$`).test(name));
  if (!offered) return new vscode.LanguageModelTextPart(`Verdict: ${step.tool} was not offered (end)`);
  return new vscode.LanguageModelToolCallPart(crypto.randomUUID(), offered.name, step.input ?? {});
}

exports.activate = () => {
  vscode.lm.registerTool('open_browser_page', { invoke: () => new vscode.LanguageModelToolResult([]) });
  vscode.lm.registerLanguageModelChatProvider('scripted', {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async (_model, text) => Math.ceil((typeof text === 'string' ? text.length : 400) / 4),
    async provideLanguageModelChatResponse(_model, messages, { tools = [] }, progress) {
      // Copilot also asks for titles and summaries, without tools.
      const step = tools.length > 1 && turn.steps.shift();
      if (!step) return progress.report(new vscode.LanguageModelTextPart('Debugging the shop'));
      turn.requests.push(describeRequest(messages, tools));
      progress.report(reply(step, turn.requests.at(-1)));
    },
  });
};
