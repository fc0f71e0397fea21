/** A notification or a view turns [text](command:…) into a link, and a page can choose part of a message's text. */
export const withoutLinks = (message: string) => message.replaceAll('](', ']\u200b(');
