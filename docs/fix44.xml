<!-- The part of FIX 4.4 that a Sunbook gateway speaks, as a QuickFIX dictionary. See fix.md. -->
<fix type="FIX" major="4" minor="4" servicepack="0">
  <header>
    <field name="BeginString" required="Y"/>
    <field name="BodyLength" required="Y"/>
    <field name="MsgType" required="Y"/>
    <field name="SenderCompID" required="Y"/>
    <field name="TargetCompID" required="Y"/>
    <field name="MsgSeqNum" required="Y"/>
    <field name="PossDupFlag" required="N"/>
    <field name="PossResend" required="N"/>
    <field name="SendingTime" required="Y"/>
    <field name="OrigSendingTime" required="N"/>
  </header>
  <messages>
    <message name="Heartbeat" msgtype="0" msgcat="admin">
      <field name="TestReqID" required="N"/>
    </message>
    <message name="TestRequest" msgtype="1" msgcat="admin">
      <field name="TestReqID" required="Y"/>
    </message>
    <message name="ResendRequest" msgtype="2" msgcat="admin">
      <field name="BeginSeqNo" required="Y"/>
      <field name="EndSeqNo" required="Y"/>
    </message>
    <message name="Reject" msgtype="3" msgcat="admin">
      <field name="RefSeqNum" required="Y"/>
      <field name="RefTagID" required="N"/>
      <field name="RefMsgType" required="N"/>
      <field name="SessionRejectReason" required="N"/>
      <field name="Text" required="N"/>
    </message>
    <message name="SequenceReset" msgtype="4" msgcat="admin">
      <field name="GapFillFlag" required="N"/>
      <field name="NewSeqNo" required="Y"/>
    </message>
    <message name="Logout" msgtype="5" msgcat="admin">
      <field name="Text" required="N"/>
    </message>
    <message name="Logon" msgtype="A" msgcat="admin">
      <field name="EncryptMethod" required="Y"/>
      <field name="HeartBtInt" required="Y"/>
      <field name="ResetSeqNumFlag" required="N"/>
      <field name="NextExpectedMsgSeqNum" required="N"/>
      <field name="Username" required="N"/>
      <field name="Password" required="N"/>
      <field name="CancelOnDisconnect" required="N"/>
    </message>
    <message name="NewOrderSingle" msgtype="D" msgcat="app">
      <field name="ClOrdID" required="Y"/>
      <component name="Parties" required="N"/>
      <field name="ExecInst" required="N"/>
      <field name="Symbol" required="Y"/>
      <field name="Side" required="Y"/>
      <field name="TransactTime" required="N"/>
      <field name="OrderQty" required="N"/>
      <field name="CashOrderQty" required="N"/>
      <field name="OrdType" required="Y"/>
      <field name="Price" required="N"/>
      <field name="TimeInForce" required="N"/>
      <field name="SelfTradePrevention" required="N"/>
    </message>
    <message name="OrderCancelRequest" msgtype="F" msgcat="app">
      <field name="OrigClOrdID" required="Y"/>
      <field name="OrderID" required="N"/>
      <field name="ClOrdID" required="Y"/>
      <component name="Parties" required="N"/>
      <field name="Symbol" required="Y"/>
      <field name="Side" required="Y"/>
      <field name="TransactTime" required="N"/>
      <field name="OrderQty" required="N"/>
    </message>
    <message name="OrderCancelReplaceRequest" msgtype="G" msgcat="app">
      <field name="OrderID" required="N"/>
      <component name="Parties" required="N"/>
      <field name="OrigClOrdID" required="Y"/>
      <field name="ClOrdID" required="Y"/>
      <field name="Symbol" required="Y"/>
      <field name="Side" required="Y"/>
      <field name="TransactTime" required="N"/>
      <field name="OrderQty" required="N"/>
      <field name="OrdType" required="Y"/>
      <field name="Price" required="N"/>
    </message>
    <message name="OrderMassCancelRequest" msgtype="q" msgcat="app">
      <field name="ClOrdID" required="Y"/>
      <field name="MassCancelRequestType" required="Y"/>
      <field name="Symbol" required="N"/>
      <field name="TransactTime" required="N"/>
    </message>
    <message name="OrderStatusRequest" msgtype="H" msgcat="app">
      <field name="OrderID" required="N"/>
      <field name="ClOrdID" required="Y"/>
      <component name="Parties" required="N"/>
      <field name="OrdStatusReqID" required="N"/>
      <field name="Symbol" required="Y"/>
      <field name="Side" required="Y"/>
    </message>
    <message name="ExecutionReport" msgtype="8" msgcat="app">
      <field name="OrderID" required="Y"/>
      <field name="SecondaryExecID" required="N"/>
      <field name="ClOrdID" required="Y"/>
      <field name="OrigClOrdID" required="N"/>
      <field name="OrdStatusReqID" required="N"/>
      <field name="ExecID" required="Y"/>
      <field name="ExecRefID" required="N"/>
      <field name="ExecType" required="Y"/>
      <field name="OrdStatus" required="Y"/>
      <field name="OrdRejReason" required="N"/>
      <field name="Symbol" required="Y"/>
      <field name="Side" required="Y"/>
      <field name="OrderQty" required="N"/>
      <field name="OrdType" required="N"/>
      <field name="Price" required="N"/>
      <field name="TimeInForce" required="N"/>
      <field name="LastQty" required="N"/>
      <field name="LastPx" required="N"/>
      <field name="LeavesQty" required="Y"/>
      <field name="CumQty" required="Y"/>
      <field name="AvgPx" required="Y"/>
      <field name="TransactTime" required="N"/>
      <field name="Commission" required="N"/>
      <field name="CommType" required="N"/>
      <field name="CommCurrency" required="N"/>
      <field name="Text" required="N"/>
      <field name="LastLiquidityInd" required="N"/>
    </message>
    <message name="OrderCancelReject" msgtype="9" msgcat="app">
      <field name="OrderID" required="Y"/>
      <field name="ClOrdID" required="Y"/>
      <field name="OrigClOrdID" required="Y"/>
      <field name="OrdStatus" required="Y"/>
      <field name="CxlRejResponseTo" required="Y"/>
      <field name="CxlRejReason" required="N"/>
      <field name="Text" required="N"/>
    </message>
    <message name="OrderMassCancelReport" msgtype="r" msgcat="app">
      <field name="ClOrdID" required="Y"/>
      <field name="OrderID" required="Y"/>
      <field name="MassCancelRequestType" required="Y"/>
      <field name="MassCancelResponse" required="Y"/>
      <field name="MassCancelRejectReason" required="N"/>
      <field name="TotalAffectedOrders" required="N"/>
      <field name="Text" required="N"/>
    </message>
    <message name="BusinessMessageReject" msgtype="j" msgcat="app">
      <field name="RefSeqNum" required="N"/>
      <field name="RefMsgType" required="Y"/>
      <field name="BusinessRejectRefID" required="N"/>
      <field name="BusinessRejectReason" required="Y"/>
      <field name="Text" required="N"/>
    </message>
    <message name="News" msgtype="B" msgcat="app">
      <field name="Headline" required="Y"/>
      <group name="NoLinesOfText" required="Y">
        <field name="Text" required="Y"/>
      </group>
    </message>
  </messages>
  <trailer>
    <field name="CheckSum" required="Y"/>
  </trailer>
  <components>
    <component name="Parties">
      <group name="NoPartyIDs" required="N">
        <field name="PartyID" required="N"/>
        <field name="PartyIDSource" required="N"/>
        <field name="PartyRole" required="N"/>
        <group name="NoPartySubIDs" required="N">
          <field name="PartySubID" required="N"/>
          <field name="PartySubIDType" required="N"/>
        </group>
      </group>
    </component>
  </components>
  <fields>
    <field number="6" name="AvgPx" type="PRICE"/>
    <field number="7" name="BeginSeqNo" type="SEQNUM"/>
    <field number="8" name="BeginString" type="STRING"/>
    <field number="9" name="BodyLength" type="LENGTH"/>
    <field number="10" name="CheckSum" type="STRING"/>
    <field number="11" name="ClOrdID" type="STRING"/>
    <field number="12" name="Commission" type="AMT"/>
    <field number="13" name="CommType" type="CHAR">
      <value enum="3" description="ABSOLUTE"/>
    </field>
    <field number="14" name="CumQty" type="QTY"/>
    <field number="16" name="EndSeqNo" type="SEQNUM"/>
    <field number="17" name="ExecID" type="STRING"/>
    <field number="18" name="ExecInst" type="MULTIPLEVALUESTRING">
      <value enum="6" description="PARTICIPATE_DONT_INITIATE"/>
    </field>
    <field number="19" name="ExecRefID" type="STRING"/>
    <field number="31" name="LastPx" type="PRICE"/>
    <field number="32" name="LastQty" type="QTY"/>
    <field number="34" name="MsgSeqNum" type="SEQNUM"/>
    <field number="35" name="MsgType" type="STRING"/>
    <field number="36" name="NewSeqNo" type="SEQNUM"/>
    <field number="37" name="OrderID" type="STRING"/>
    <field number="38" name="OrderQty" type="QTY"/>
    <field number="39" name="OrdStatus" type="CHAR">
      <value enum="0" description="NEW"/>
      <value enum="1" description="PARTIALLY_FILLED"/>
      <value enum="2" description="FILLED"/>
      <value enum="3" description="DONE_FOR_DAY"/>
      <value enum="4" description="CANCELED"/>
      <value enum="8" description="REJECTED"/>
      <value enum="A" description="PENDING_NEW"/>
      <value enum="C" description="EXPIRED"/>
    </field>
    <field number="40" name="OrdType" type="CHAR">
      <value enum="1" description="MARKET"/>
      <value enum="2" description="LIMIT"/>
    </field>
    <field number="41" name="OrigClOrdID" type="STRING"/>
    <field number="43" name="PossDupFlag" type="BOOLEAN"/>
    <field number="44" name="Price" type="PRICE"/>
    <field number="45" name="RefSeqNum" type="SEQNUM"/>
    <field number="49" name="SenderCompID" type="STRING"/>
    <field number="52" name="SendingTime" type="UTCTIMESTAMP"/>
    <field number="54" name="Side" type="CHAR">
      <value enum="1" description="BUY"/>
      <value enum="2" description="SELL"/>
      <!-- The rest are refused, in a report that repeats them. -->
      <value enum="3" description="BUY_MINUS"/>
      <value enum="4" description="SELL_PLUS"/>
      <value enum="5" description="SELL_SHORT"/>
      <value enum="6" description="SELL_SHORT_EXEMPT"/>
      <value enum="7" description="UNDISCLOSED"/>
      <value enum="8" description="CROSS"/>
      <value enum="9" description="CROSS_SHORT"/>
      <value enum="A" description="CROSS_SHORT_EXEMPT"/>
      <value enum="B" description="AS_DEFINED"/>
      <value enum="C" description="OPPOSITE"/>
      <value enum="D" description="SUBSCRIBE"/>
      <value enum="E" description="REDEEM"/>
      <value enum="F" description="LEND"/>
      <value enum="G" description="BORROW"/>
    </field>
    <field number="55" name="Symbol" type="STRING"/>
    <field number="56" name="TargetCompID" type="STRING"/>
    <field number="58" name="Text" type="STRING"/>
    <field number="59" name="TimeInForce" type="CHAR">
      <value enum="0" description="DAY"/>
      <value enum="1" description="GOOD_TILL_CANCEL"/>
      <value enum="3" description="IMMEDIATE_OR_CANCEL"/>
      <value enum="4" description="FILL_OR_KILL"/>
    </field>
    <field number="60" name="TransactTime" type="UTCTIMESTAMP"/>
    <field number="97" name="PossResend" type="BOOLEAN"/>
    <field number="98" name="EncryptMethod" type="INT">
      <value enum="0" description="NONE"/>
    </field>
    <field number="102" name="CxlRejReason" type="INT">
      <value enum="0" description="TOO_LATE_TO_CANCEL"/>
      <value enum="1" description="UNKNOWN_ORDER"/>
      <value enum="6" description="DUPLICATE_CL_ORD_ID"/>
      <value enum="99" description="OTHER"/>
    </field>
    <field number="103" name="OrdRejReason" type="INT">
      <value enum="1" description="UNKNOWN_SYMBOL"/>
      <value enum="2" description="EXCHANGE_CLOSED"/>
      <value enum="5" description="UNKNOWN_ORDER"/>
      <value enum="6" description="DUPLICATE_ORDER"/>
      <value enum="11" description="UNSUPPORTED_ORDER_CHARACTERISTIC"/>
      <value enum="13" description="INCORRECT_QUANTITY"/>
      <value enum="99" description="OTHER"/>
    </field>
    <field number="108" name="HeartBtInt" type="INT"/>
    <field number="112" name="TestReqID" type="STRING"/>
    <field number="122" name="OrigSendingTime" type="UTCTIMESTAMP"/>
    <field number="123" name="GapFillFlag" type="BOOLEAN"/>
    <field number="141" name="ResetSeqNumFlag" type="BOOLEAN"/>
    <field number="150" name="ExecType" type="CHAR">
      <value enum="0" description="NEW"/>
      <value enum="4" description="CANCELED"/>
      <value enum="5" description="REPLACED"/>
      <value enum="8" description="REJECTED"/>
      <value enum="A" description="PENDING_NEW"/>
      <value enum="C" description="EXPIRED"/>
      <value enum="F" description="TRADE"/>
      <value enum="H" description="TRADE_CANCEL"/>
      <value enum="I" description="ORDER_STATUS"/>
    </field>
    <field number="151" name="LeavesQty" type="QTY"/>
    <field number="152" name="CashOrderQty" type="QTY"/>
    <field number="371" name="RefTagID" type="INT"/>
    <field number="372" name="RefMsgType" type="STRING"/>
    <field number="373" name="SessionRejectReason" type="INT"/>
    <field number="379" name="BusinessRejectRefID" type="STRING"/>
    <field number="380" name="BusinessRejectReason" type="INT"/>
    <field number="434" name="CxlRejResponseTo" type="CHAR">
      <value enum="1" description="ORDER_CANCEL_REQUEST"/>
      <value enum="2" description="ORDER_CANCEL_REPLACE_REQUEST"/>
    </field>
    <field number="447" name="PartyIDSource" type="CHAR"/>
    <field number="448" name="PartyID" type="STRING"/>
    <field number="452" name="PartyRole" type="INT"/>
    <field number="453" name="NoPartyIDs" type="NUMINGROUP"/>
    <field number="479" name="CommCurrency" type="CURRENCY"/>
    <field number="523" name="PartySubID" type="STRING"/>
    <field number="527" name="SecondaryExecID" type="STRING"/>
    <field number="530" name="MassCancelRequestType" type="CHAR">
      <value enum="1" description="CANCEL_ORDERS_FOR_A_SECURITY"/>
      <value enum="7" description="CANCEL_ALL_ORDERS"/>
      <!-- The rest are refused, in a report that repeats them. -->
      <value enum="2" description="CANCEL_ORDERS_FOR_AN_UNDERLYING_SECURITY"/>
      <value enum="3" description="CANCEL_ORDERS_FOR_A_PRODUCT"/>
      <value enum="4" description="CANCEL_ORDERS_FOR_A_CFI_CODE"/>
      <value enum="5" description="CANCEL_ORDERS_FOR_A_SECURITY_TYPE"/>
      <value enum="6" description="CANCEL_ORDERS_FOR_A_TRADING_SESSION"/>
    </field>
    <field number="531" name="MassCancelResponse" type="CHAR">
      <value enum="0" description="REJECTED"/>
      <value enum="1" description="CANCEL_ORDERS_FOR_A_SECURITY"/>
      <value enum="7" description="CANCEL_ALL_ORDERS"/>
    </field>
    <field number="532" name="MassCancelRejectReason" type="CHAR">
      <value enum="0" description="NOT_SUPPORTED"/>
      <value enum="1" description="UNKNOWN_SECURITY"/>
    </field>
    <field number="533" name="TotalAffectedOrders" type="INT"/>
    <field number="553" name="Username" type="STRING"/>
    <field number="554" name="Password" type="STRING"/>
    <field number="789" name="NextExpectedMsgSeqNum" type="SEQNUM"/>
    <field number="790" name="OrdStatusReqID" type="STRING"/>
    <field number="802" name="NoPartySubIDs" type="NUMINGROUP"/>
    <field number="803" name="PartySubIDType" type="INT"/>
    <field number="851" name="LastLiquidityInd" type="INT">
      <value enum="1" description="ADDED_LIQUIDITY"/>
      <value enum="2" description="REMOVED_LIQUIDITY"/>
    </field>
    <field number="33" name="NoLinesOfText" type="NUMINGROUP"/>
    <field number="148" name="Headline" type="STRING"/>
    <field number="7928" name="SelfTradePrevention" type="CHAR">
      <value enum="N" description="CANCEL_NEWEST"/>
      <value enum="O" description="CANCEL_OLDEST"/>
      <value enum="B" description="CANCEL_BOTH"/>
      <value enum="A" description="ALLOW"/>
    </field>
    <field number="8013" name="CancelOnDisconnect" type="BOOLEAN"/>
  </fields>
</fix>
