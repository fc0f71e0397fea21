import HtmlWebpackPlugin from 'html-webpack-plugin';

export default {
  mode: 'development',
  // The default, `eval`, has no source maps, and so no original lines.
  devtool: 'eval-source-map',
  entry: './src/main.tsx',
  output: { publicPath: '/' },
  resolve: { extensions: ['.tsx', '.ts', '...'] },
  module: {
    rules: [
      { test: /\.tsx?$/, loader: 'ts-loader', options: { transpileOnly: true } },
      { test: /\.css$/, use: ['style-loader', 'css-loader'] },
    ],
  },
  plugins: [new HtmlWebpackPlugin({ template: 'index.html' })],
  devServer: { historyApiFallback: true },
};
